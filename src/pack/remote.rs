//! A pack on a web server, read by byte ranges.

use std::borrow::Cow;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use ureq::http::{HeaderValue, Response, StatusCode, header};
use ureq::tls::{PemItem, RootCerts, TlsConfig};
use ureq::{Agent, Body, ResponseExt};

use super::Pack;
use super::format::HEADER_BYTES;
use super::source::Source;
use crate::error::{AtPath, Error, Result};

/// The pauses between tries, in milliseconds. A try that brings any bytes starts them afresh.
const PAUSES: [u64; 5] = [0, 250, 500, 1000, 2000];
/// How long a server may stay silent.
const PATIENCE: Duration = Duration::from_secs(30);

const CHANGED: &str = "the file changed on the server while it was being read; run the command again";
const NO_RANGES: &str = "the server does not serve byte ranges; download the pack, and give its path";

impl Pack {
    /// Opens the pack at an `http` or `https` URL, or else maps the one at that path.
    ///
    /// Any static server that serves byte ranges will do. Only the ranges that are used are fetched, and
    /// their checksums are checked as a file's are. Redirects are followed, dropped connections are resumed,
    /// and a file that changes on the server is an error.
    pub fn open_path_or_url(location: impl AsRef<Path>) -> Result<Self> {
        let location = location.as_ref();
        let is_url = |text: &&str| {
            text.split_once("://")
                .is_some_and(|(scheme, _)| matches!(&*scheme.to_ascii_lowercase(), "http" | "https"))
        };
        match location.to_str().filter(is_url) {
            Some(url) => {
                Self::from_source(url.to_owned(), Box::new(Remote::open(agent()?, url).at(location)?))
            }
            None => Self::open(location),
        }
    }
}

/// A client that trusts the authorities in `SSL_CERT_FILE` if that is set, and otherwise Mozilla's.
fn agent() -> Result<Agent> {
    let mut tls = TlsConfig::builder();
    if let Some(path) = std::env::var_os("SSL_CERT_FILE").filter(|path| !path.is_empty()) {
        let (path, mut roots) = (Path::new(&path), Vec::new());
        for item in ureq::tls::parse_pem(&std::fs::read(path).at(path)?) {
            if let PemItem::Certificate(root) = item.map_err(|problem| Error::input(path, problem))? {
                roots.push(root);
            }
        }
        tls = tls.root_certs(RootCerts::new_with_certs(&roots));
    }
    let config = Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("ctrlpack/", env!("CARGO_PKG_VERSION")))
        .accept_encoding("identity")
        .http_status_as_error(false)
        .timeout_connect(Some(PATIENCE))
        .timeout_per_read(Some(PATIENCE))
        .max_idle_connections_per_host(rayon::current_num_threads());
    Ok(config.build().new_agent())
}

/// What tells one state of a file from another.
#[derive(PartialEq)]
struct Version {
    size: u64,
    /// Its entity tag or, with none, the time at which it was modified.
    stamp: Option<HeaderValue>,
}

/// Why a request failed, and whether another might succeed.
enum Failure {
    Passing(String),
    Lasting(String),
}

struct Remote {
    agent: Agent,
    url: String,
    /// Where the redirects last led.
    target: Mutex<String>,
    /// From the first response.
    version: OnceLock<Version>,
    head: Vec<u8>,
}

impl Remote {
    fn open(agent: Agent, url: &str) -> io::Result<Self> {
        let url = url.replace(' ', "%20");
        let remote =
            Self { agent, target: Mutex::new(url.clone()), url, version: OnceLock::new(), head: Vec::new() };
        Ok(Self { head: remote.fetch(0..HEADER_BYTES)?, ..remote })
    }

    /// The bytes of a range, as far as the file reaches.
    fn fetch(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let (mut bytes, mut pauses) = (Vec::new(), PAUSES.iter());
        let mut url = self.target.lock().unwrap_or_else(PoisonError::into_inner).clone();
        loop {
            let had = bytes.len();
            let cause = match self.request(&url, range.start + had as u64..range.end, &mut bytes) {
                Ok(()) => return Ok(bytes),
                Err(Failure::Lasting(cause)) if url == self.url => return Err(io::Error::other(cause)),
                Err(Failure::Lasting(cause) | Failure::Passing(cause)) => cause,
            };
            if bytes.len() > had {
                pauses = PAUSES.iter();
            }
            let gave_up = || io::Error::other(format!("{cause}; gave up after {} tries", PAUSES.len() + 1));
            std::thread::sleep(Duration::from_millis(*pauses.next().ok_or_else(gave_up)?));
            // A redirect often leads to a signed address, which expires.
            url.clone_from(&self.url);
        }
    }

    /// Appends as much of a range as arrives.
    fn request(&self, url: &str, range: Range<u64>, bytes: &mut Vec<u8>) -> Result<(), Failure> {
        let wanted = format!("bytes={}-{}", range.start, range.end - 1);
        let response =
            self.agent.get(url).header(header::RANGE, wanted).call().map_err(|error| match error {
                // A refused certificate arrives as invalid data.
                ureq::Error::Io(cause) if cause.kind() == io::ErrorKind::InvalidData => {
                    Failure::Lasting(cause.to_string())
                }
                ureq::Error::Io(cause) => Failure::Passing(cause.to_string()),
                ureq::Error::Timeout(_) | ureq::Error::ConnectionFailed | ureq::Error::Protocol(_) => {
                    Failure::Passing(error.to_string())
                }
                _ => Failure::Lasting(error.to_string()),
            })?;
        let length = self.check(&response, &range)?;
        *self.target.lock().unwrap_or_else(PoisonError::into_inner) = response.get_uri().to_string();
        // Reading on to the body's end is what frees its connection for the next request.
        let start = bytes.len();
        let outcome = response.into_body().into_reader().take(length + 1).read_to_end(bytes);
        match (((bytes.len() - start) as u64).cmp(&length), outcome) {
            (std::cmp::Ordering::Equal, _) => Ok(()),
            (std::cmp::Ordering::Greater, _) => {
                bytes.truncate(start);
                Err(Failure::Lasting(NO_RANGES.to_owned()))
            }
            (_, Err(cause)) => Err(Failure::Passing(format!("the connection dropped ({cause})"))),
            (_, Ok(_)) => Err(Failure::Passing("the server sent too few bytes".to_owned())),
        }
    }

    /// Checks that a response is that range of the same file as before, and gives its length.
    fn check(&self, response: &Response<Body>, range: &Range<u64>) -> Result<u64, Failure> {
        let (status, headers) = (response.status(), response.headers());
        let lasting = |cause: &str| Failure::Lasting(cause.to_owned());
        let answer = || format!("the server answered {status}");
        match status {
            StatusCode::PARTIAL_CONTENT => {}
            StatusCode::OK if headers.get(header::CONTENT_LENGTH).is_some_and(|length| length == "0") => {
                return Err(lasting("the file is empty"));
            }
            StatusCode::OK => return Err(lasting(NO_RANGES)),
            StatusCode::RANGE_NOT_SATISFIABLE if self.version.get().is_some() => {
                return Err(lasting(CHANGED));
            }
            StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS => {
                return Err(Failure::Passing(answer()));
            }
            _ if status.is_server_error() => return Err(Failure::Passing(answer())),
            _ => return Err(Failure::Lasting(answer())),
        }
        let (first, size) =
            headers.get(header::CONTENT_RANGE).and_then(start_and_size).ok_or_else(|| lasting(NO_RANGES))?;
        let stamp = headers.get(header::ETAG).or(headers.get(header::LAST_MODIFIED)).cloned();
        if *self.version.get_or_init(|| Version { size, stamp: stamp.clone() }) != (Version { size, stamp }) {
            return Err(lasting(CHANGED));
        }
        range
            .end
            .min(size)
            .checked_sub(first)
            .filter(|_| first == range.start)
            .ok_or_else(|| lasting(NO_RANGES))
    }
}

/// The first and the last number of `bytes FIRST-LAST/SIZE`.
fn start_and_size(content_range: &HeaderValue) -> Option<(u64, u64)> {
    let (span, size) = content_range.to_str().ok()?.strip_prefix("bytes ")?.split_once('/')?;
    Some((span.split_once('-')?.0.parse().ok()?, size.parse().ok()?))
}

impl Source for Remote {
    fn size(&self) -> u64 {
        self.version.get().map_or(0, |version| version.size)
    }

    fn read(&self, range: Range<u64>) -> io::Result<Cow<'_, [u8]>> {
        match self.head.get(range.start as usize..range.end as usize) {
            Some(known) => Ok(known.into()),
            None if range.is_empty() => Ok(Cow::default()),
            None => self.fetch(range).map(Cow::Owned),
        }
    }
}
