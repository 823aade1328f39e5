//! Runs a test apart from the others, since caches and their budgets belong to the process.

use std::env;
use std::process::Command;

const IS_CHILD: &str = "BENOSTREAM_TEST_CHILD";

/// `name` is a part of the calling test's name, and of no other's.
pub fn in_own_process(name: &str, test: impl FnOnce()) {
    if env::var_os(IS_CHILD).is_some() {
        return test();
    }
    // Under an emulator, the system cannot start this binary by itself.
    let mut child = Command::new("env");
    child.args(env::var_os("BENOSTREAM_TEST_EMULATOR")).arg(env::current_exe().unwrap());
    child.arg(name).env(IS_CHILD, "1");
    let output = String::from_utf8(child.output().unwrap().stdout).unwrap();
    assert!(output.contains("ok. 1 passed"), "{output}");
}
