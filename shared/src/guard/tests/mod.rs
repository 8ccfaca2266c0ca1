mod counting;
mod export;
mod model;
mod shop;
