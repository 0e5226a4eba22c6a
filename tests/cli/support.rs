//! A scratch directory to run the command in.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// A path under the real data, which only `#[ignore]`d tests may use.
pub fn shared(path: &str) -> String {
    format!("{}/../shared/data/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// The fields of each line that is not a `#` comment.
pub fn rows(text: &str) -> Vec<Vec<&str>> {
    text.lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(|line| line.split('\t').collect())
        .collect()
}

pub struct Dir(TempDir);

impl Dir {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_slice(&self.bytes(name)).unwrap()
    }

    /// The names of its files, hidden ones included, in order.
    pub fn files(&self) -> Vec<String> {
        let names = fs::read_dir(self.0.path())
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    /// `ctrlpack` with these space-separated arguments, ready to run here.
    pub fn command(&self, arguments: &str) -> assert_cmd::Command {
        let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_ctrlpack"));
        command.current_dir(self.0.path()).env_remove("CTRLPACK_PACK").args(arguments.split_whitespace());
        command
    }

    /// Runs `ctrlpack`, which must succeed, and returns its standard output.
    pub fn run(&self, arguments: &str) -> String {
        String::from_utf8(self.command(arguments).assert().success().get_output().stdout.clone()).unwrap()
    }

    /// Runs `ctrlpack`, which must succeed, and returns its standard error.
    pub fn log(&self, arguments: &str) -> String {
        String::from_utf8(self.command(arguments).assert().success().get_output().stderr.clone()).unwrap()
    }

    /// Runs `ctrlpack`, which must fail with a message that holds each of `words`, and leave no new file.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, words: &[&str]) {
        let before = self.files();
        let output = self.command(arguments).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(matches!(output.status.code(), Some(1 | 2)), "{arguments}: {}\n{message}", output.status);
        assert!(words.iter().all(|word| message.contains(word)), "{arguments}: no {words:?} in\n{message}");
        assert_eq!(self.files(), before, "{arguments}");
    }

    /// Runs a bash script here, with `ctrlpack` on its path, and returns its standard output.
    pub fn shell(&self, script: &str) -> String {
        let binaries = Path::new(env!("CARGO_BIN_EXE_ctrlpack")).parent().unwrap().display();
        let path = format!("{binaries}:{}", std::env::var("PATH").unwrap());
        let output = Command::new("bash")
            .args(["-euo", "pipefail", "-c", script])
            .env("PATH", path)
            .current_dir(self.0.path())
            .output()
            .unwrap();
        assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }
}
