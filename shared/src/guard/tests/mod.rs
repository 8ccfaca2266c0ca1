mod counting;
mod export;
