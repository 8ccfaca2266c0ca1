fn main() {
    // `include_dir!` cannot tell Cargo which folders it embeds.
    println!("cargo::rerun-if-changed=theme");
    println!("cargo::rerun-if-changed=console");
}
