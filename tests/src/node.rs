//! Scripts in `tests/node`, such as those that drive a browser.

use crate::{PATIENCE, repository};

/// Runs `tests/node/{script}`, asserts that it succeeds, and returns what it printed.
pub async fn run_node(script: &str, arguments: &[&str]) -> String {
    let mut command = tokio::process::Command::new("node");
    command.arg(repository().join("tests/node").join(script)).args(arguments).kill_on_drop(true);
    // A script takes many steps, and each may need patience.
    let ended = tokio::time::timeout(5 * PATIENCE, command.output()).await;
    let output =
        ended.unwrap_or_else(|_| panic!("{script} did not end")).expect("cannot start node; ./dev installs it");
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{script} failed:\n{stdout}{stderr}");
    stdout.into_owned()
}
