//! The real coturn on loopback, with the configuration that the TURN blueprint renders.
//! The client below speaks as much of RFC 8656 as it takes to relay one packet.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::process::{Child, Stdio};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, Mac};
use md5::{Digest, Md5};

use super::Edit;
use super::turn::TURN;
use crate::rehearsal::expect;
use crate::sandbox::Sandbox;

const SECRET: &str = "a secret, with a comma";
const REALM: &str = "broker.endpoints.acme-app.cloud.goog";
const DAY: i64 = 86_400;
/// The one peer that the test lets through the list of private ranges, and one that it does not.
const PEER: Ipv4Addr = Ipv4Addr::LOCALHOST;
const PRIVATE_PEER: Ipv4Addr = Ipv4Addr::new(127, 0, 0, 2);

const COOKIE: u32 = 0x2112_a442;
const ALLOCATE: u16 = 0x03;
const CREATE_PERMISSION: u16 = 0x08;
const SEND_INDICATION: u16 = 0x16;
const USERNAME: u16 = 0x06;
const INTEGRITY: u16 = 0x08;
const ERROR_CODE: u16 = 0x09;
const PEER_ADDRESS: u16 = 0x12;
const DATA: u16 = 0x13;
const REALM_NAME: u16 = 0x14;
const NONCE: u16 = 0x15;
const OVER_UDP: (u16, &[u8]) = (0x19, &[17, 0, 0, 0]);

struct Relay {
    process: Child,
    address: SocketAddr,
    _folder: Sandbox,
}

impl Relay {
    fn start(edits: &[Edit]) -> Self {
        let example = TURN.example(edits);
        expect(&example.run("apply -local -auto-approve"), 0, &[]);
        let rendered = example.run("output -local -raw coturn_config").stdout;
        let address = bind(PEER).local_addr().unwrap();
        let folder = example.sandbox;
        folder.write("turnserver.conf", format!("{rendered}\nstatic-auth-secret={SECRET}\n"));
        let flags = format!(
            "-c ./turnserver.conf --listening-ip={PEER} --relay-ip={PEER} --listening-port={} --no-tcp \
             --allow-loopback-peers --allowed-peer-ip={PEER} --relay-threads=0 --db=db --pidfile=pid",
            address.port()
        );
        let mut command = folder.command_of("turnserver", flags.split(' ')).into_process();
        let process = command.stdout(Stdio::null()).spawn().expect("coturn is not installed");
        Self { process, address, _folder: folder }
    }

    /// Sends a packet through the relay to a new socket at `peer`. The error is the relay's code.
    fn relay(&self, lifetime: i64, secret: &str, peer: Ipv4Addr) -> Result<(), u16> {
        let (client, receiver) = (bind(PEER), bind(peer));
        let challenge = self.ask(&client, &message(ALLOCATE, &[OVER_UDP], None));
        let user = format!("{}-someone", jiff::Timestamp::now().as_second() + lifetime);
        let password = BASE64_STANDARD.encode(sign(secret.as_bytes(), user.as_bytes()));
        let key = Md5::digest(format!("{user}:{REALM}:{password}"));
        let nonce = (NONCE, attribute(&challenge, NONCE).unwrap());
        let port = receiver.local_addr().unwrap().port() ^ (COOKIE >> 16) as u16;
        let to =
            [&[0, 1][..], &port.to_be_bytes(), &(peer.to_bits() ^ COOKIE).to_be_bytes()].concat();
        for (method, subject) in [(ALLOCATE, OVER_UDP), (CREATE_PERMISSION, (PEER_ADDRESS, &to))] {
            let attributes =
                [subject, (USERNAME, user.as_bytes()), (REALM_NAME, REALM.as_bytes()), nonce];
            let answer = self.ask(&client, &message(method, &attributes, Some(&key)));
            if let Some(code) = attribute(&answer, ERROR_CODE) {
                return Err(u16::from(code[2]) * 100 + u16::from(code[3]));
            }
        }
        let packet = message(SEND_INDICATION, &[(PEER_ADDRESS, &to), (DATA, b"hello")], None);
        client.send_to(&packet, self.address).unwrap();
        let mut received = [0; 16];
        receiver.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let (length, from) = receiver.recv_from(&mut received).unwrap();
        assert_eq!(&received[..length], b"hello");
        assert!(from.port() >= 49152, "{from} is no relay port");
        Ok(())
    }

    /// Asks again until there is an answer, which also waits for the server to start.
    fn ask(&self, client: &UdpSocket, request: &[u8]) -> Vec<u8> {
        let mut answer = [0; 1500];
        client.set_read_timeout(Some(Duration::from_millis(200))).unwrap();
        for _ in 0..300 {
            client.send_to(request, self.address).unwrap();
            while let Ok(length) = client.recv(&mut answer) {
                if answer[8..20] == request[8..20] {
                    return answer[..length].to_vec();
                }
            }
        }
        panic!("coturn does not answer");
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

fn bind(address: Ipv4Addr) -> UdpSocket {
    UdpSocket::bind((address, 0)).unwrap()
}

fn sign(key: &[u8], text: &[u8]) -> Vec<u8> {
    let mac = <Hmac<sha1::Sha1> as Mac>::new_from_slice(key).unwrap();
    mac.chain_update(text).finalize().into_bytes().to_vec()
}

fn message(method: u16, attributes: &[(u16, &[u8])], key: Option<&[u8]>) -> Vec<u8> {
    let encode = |(kind, value): &(u16, &[u8])| {
        let padding = &[0; 3][..value.len().next_multiple_of(4) - value.len()];
        [&kind.to_be_bytes()[..], &(value.len() as u16).to_be_bytes(), value, padding].concat()
    };
    let body: Vec<u8> = attributes.iter().flat_map(encode).collect();
    // The length counts the signature, which covers all that comes before it.
    let length = (body.len() + key.map_or(0, |_| 24)) as u16;
    let id: [u8; 12] = rand::random();
    let mut bytes =
        [&method.to_be_bytes()[..], &length.to_be_bytes(), &COOKIE.to_be_bytes(), &id, &body]
            .concat();
    if let Some(key) = key {
        bytes.extend(encode(&(INTEGRITY, &sign(key, &bytes))));
    }
    bytes
}

fn attribute(message: &[u8], wanted: u16) -> Option<&[u8]> {
    let mut rest = &message[20..];
    while let [a, b, c, d, tail @ ..] = rest {
        let length = usize::from(u16::from_be_bytes([*c, *d]));
        if u16::from_be_bytes([*a, *b]) == wanted {
            return Some(&tail[..length]);
        }
        rest = &tail[length.next_multiple_of(4)..];
    }
    None
}

#[test]
fn only_a_valid_credential_relays_and_not_to_a_private_peer() {
    let relay = Relay::start(&[]);
    assert_eq!(relay.relay(DAY, SECRET, PEER), Ok(()));
    assert_eq!(relay.relay(-60, SECRET, PEER), Err(401), "expired");
    assert_eq!(relay.relay(DAY, "a guess", PEER), Err(401), "forged");
    assert_eq!(relay.relay(DAY, SECRET, PRIVATE_PEER), Err(403));
}

#[test]
fn it_is_the_list_of_ranges_that_refuses_a_private_peer() {
    let relay = Relay::start(&[("turnserver.conf.tftpl", "denied-peer-ip=127.", "# 127.")]);
    assert_eq!(relay.relay(DAY, SECRET, PRIVATE_PEER), Ok(()));
}
