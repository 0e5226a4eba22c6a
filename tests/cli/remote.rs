//! Packs over HTTP, from nginx and from a server that misbehaves on cue. Both listen on loopback only.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command};
use std::time::Duration;
use std::{fs, thread};

use ctrlpack::pack::Pack;

use crate::support::Dir;

fn study() -> Dir {
    let dir = Dir::new();
    dir.run("simulate --outdir . --megabases 16 --controls 12 --reads-per-mb 1 --bed");
    dir
}

struct Nginx {
    process: Child,
    url: String,
}

impl Nginx {
    /// Serves `dir`; under `/moved/` by a redirect, and under `/whole/` without ranges.
    fn start(dir: &Dir) -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let temporary =
            ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path tmp;"));
        let configuration = format!(
            "daemon off; master_process off; pid nginx.pid; events {{}}
             http {{ log_format sent $bytes_sent; access_log sent.log sent; {}
                 server {{ listen {address}; root .;
                     location /moved/ {{ rewrite ^/moved(.*) $1 redirect; }}
                     location /whole/ {{ alias ./; max_ranges 0; }} }} }}",
            temporary.concat()
        );
        dir.write("nginx.conf", configuration);
        // Debian keeps it off the path of ordinary users.
        let program = if fs::exists("/usr/sbin/nginx").unwrap() { "/usr/sbin/nginx" } else { "nginx" };
        let process = Command::new(program)
            .args(["-e", "error.log", "-c", "nginx.conf", "-p"])
            .arg(dir.path(""))
            .spawn();
        let mut nginx = Self { process: process.unwrap(), url: format!("http://{address}") };
        while TcpStream::connect(address).is_err() {
            assert!(nginx.process.try_wait().unwrap().is_none(), "{}", dir.read("error.log"));
            thread::sleep(Duration::from_millis(20));
        }
        nginx
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[test]
#[ignore = "needs nginx"]
fn a_url_gives_what_the_file_gives_for_a_small_part_of_its_bytes() {
    let dir = study();
    let nginx = Nginx::start(&dir);
    let remote = format!("{}/moved/controls.cpk", nginx.url);
    for command in ["info PACK --json", "query PACK chr2:1,000,001-1,001,000"] {
        assert_eq!(
            dir.run(&command.replace("PACK", &remote)),
            dir.run(&command.replace("PACK", "controls.cpk"))
        );
    }
    let sent: usize = dir.read("sent.log").lines().map(|line| line.parse::<usize>().unwrap()).sum();
    assert!(sent > 0 && sent < dir.bytes("controls.cpk").len() / 5, "{sent}");

    dir.run("subset controls.cpk --compact -o compact.cpk");
    for (pack, name) in
        [(format!("{}/compact.cpk", nginx.url), "remote"), ("controls.cpk".to_owned(), "local")]
    {
        dir.run(&format!("subset {pack} --contigs chr3 --columns control009,control002 -o {name}.cpk"));
    }
    assert!(dir.bytes("remote.cpk") == dir.bytes("local.cpk"));
    assert!(dir.run(&format!("verify {remote}")).contains("OK"));
}

#[test]
#[ignore = "needs nginx"]
fn missing_damaged_changed_and_rangeless_files_are_errors_that_say_so() {
    let dir = study();
    let mut damaged = dir.bytes("controls.cpk");
    damaged[2000] ^= 1;
    dir.write("damaged.cpk", damaged).write("empty.cpk", "");
    let nginx = Nginx::start(&dir);
    for (path, cause) in [
        ("missing.cpk", "404"),
        ("whole/controls.cpk", "does not serve byte ranges"),
        ("genome.sizes", "not a control pack"),
        ("empty.cpk", "is empty"),
        ("damaged.cpk", "checksum"),
    ] {
        let url = format!("{}/{path}", nginx.url);
        dir.refuses(&format!("subset {url} -o x.cpk"), &[&url, cause]);
    }

    let pack = Pack::open_path_or_url(format!("{}/controls.cpk", nginx.url)).unwrap();
    fs::rename(dir.path("damaged.cpk"), dir.path("controls.cpk")).unwrap();
    fs::File::open(dir.path("controls.cpk")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let message = pack.gram().unwrap_err().to_string();
    assert!(message.contains("changed on the server"), "{message}");
}

/// Serves ranges of `file`. `spoil` may change each response, and is given its number.
fn serve(file: Vec<u8>, spoil: fn(usize, &mut Vec<u8>)) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/controls.cpk", listener.local_addr().unwrap());
    thread::spawn(move || {
        for (number, mut stream) in listener.incoming().flatten().enumerate() {
            let request: Vec<String> = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            let range = request.iter().find_map(|line| line.split_once("bytes=")?.1.split_once('-')).unwrap();
            let [first, last] = [range.0, range.1].map(|number| number.parse::<usize>().unwrap());
            let head = format!(
                "HTTP/1.1 206 Partial Content\r\nConnection: close\r\nContent-Length: {}\r\nContent-Range: bytes {first}-{last}/{}\r\n\r\n",
                last + 1 - first,
                file.len()
            );
            let mut response = [head.as_bytes(), &file[first..=last]].concat();
            spoil(number, &mut response);
            let _ = stream.write_all(&response);
        }
    });
    url
}

#[test]
fn dropped_connections_are_resumed_until_a_server_sends_nothing_more() {
    let dir = study();
    // No large range ever arrives whole, so starting one over would not do.
    let unreliable = serve(dir.bytes("controls.cpk"), |number, response| match number % 9 {
        0 => response.clear(),
        4 => *response = b"HTTP/1.1 503 Busy\r\nConnection: close\r\nContent-Length: 0\r\n\r\n".to_vec(),
        _ => response.truncate(5000),
    });
    assert_eq!(
        dir.run(&format!("query {unreliable} chr1:1-5000")),
        dir.run("query controls.cpk chr1:1-5000")
    );

    let dying = serve(dir.bytes("controls.cpk"), |number, response| response.retain(|_| number < 8));
    dir.refuses(&format!("subset {dying} -o x.cpk"), &[&dying, "gave up after 6 tries"]);
}
