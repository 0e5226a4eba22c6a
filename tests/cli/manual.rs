//! Completions and manual pages.

use crate::support::Dir;

#[test]
fn bash_completes_a_commands_flags() {
    let dir = Dir::new();
    dir.write("completions", dir.run("completions bash"));
    dir.write(
        "try",
        "source ./completions; COMP_WORDS=(ctrlpack call --blackl); COMP_CWORD=2\n\
         _ctrlpack ctrlpack --blackl call; echo $COMPREPLY",
    );
    assert_eq!(dir.shell("bash try").trim(), "--blacklist");
}

#[test]
fn every_command_has_a_manual_page_with_its_flags() {
    let dir = Dir::new();
    dir.run("manpage --outdir man1");
    assert_eq!(dir.read("man1/ctrlpack.1"), dir.run("manpage"));
    assert!(dir.read("man1/ctrlpack-call.1").contains("blacklist"));
    assert!(dir.read("man1/ctrlpack-import-aicontrol.1").contains("metadata"));
}
