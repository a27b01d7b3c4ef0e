//! A create whose result was lost, and the command that is printed to adopt it.

use std::net::TcpListener;

use super::builtin::{PROVIDER, run, serve};
use super::*;
use crate::rehearsal::expect;
use crate::sandbox::{Output, TERRANE};

const APPLY: &str = "apply -builtin -auto-approve";

/// Sends Pub/Sub and Secret Manager through a relay that loses the answer to the first request
/// whose line has `marker`.
fn lose_one_answer(sandbox: &Sandbox, served: &Served, marker: &'static str) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (relay, upstream) = (listener.local_addr().unwrap(), served.address.clone());
    let endpoints = format!(
        r#"provider "google" {{
             pubsub_custom_endpoint         = "http://{relay}/pubsub.googleapis.com/v1/"
             secret_manager_custom_endpoint = "http://{relay}/secretmanager.googleapis.com/v1/"
           }}"#
    );
    sandbox.write("relay_override.tf", endpoints);
    let mut loses = true;
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let (mut reader, mut line, mut body) =
                (BufReader::new(&client), String::new(), String::new());
            reader.read_line(&mut line).unwrap();
            let length = content_length(&mut reader);
            reader.take(length).read_to_string(&mut body).unwrap();
            let line = line.rsplit_once(' ').unwrap().0;
            let sent = request(line, "Host: localhost", &body);
            let Reply { status, body } = exchange(TcpStream::connect(&upstream).unwrap(), &sent);
            if !line.contains(marker) || !std::mem::take(&mut loses) {
                let head = format!(
                    "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}",
                    body.len()
                );
                write!(&client, "{head}\r\n\r\n{body}").unwrap();
            }
        }
    });
}

/// Runs the one command that `told` prints.
fn adopt(sandbox: &Sandbox, told: &Output, id: &str) -> Output {
    let command =
        told.stdout.lines().find_map(|line| line.split_once("terrane import ")).unwrap().1;
    let script = format!("eval \"$($0 cloud env -data=cloud)\" && exec $0 import {command}");
    sandbox.command_of("sh", ["-c", &script.replace(" ID", id), TERRANE]).run()
}

#[test]
fn a_replacement_that_meets_itself_is_named_until_it_is_adopted() {
    let sandbox = Sandbox::new();
    let served = serve(&sandbox, &[]);
    let topic = r#"
        variable "name" { default = "old" }
        resource "google_pubsub_topic" "t" {
          for_each = toset(["it's $(odd)"])
          name     = var.name
          lifecycle { create_before_destroy = true }
        }"#;
    sandbox.write("main.tf", [PROVIDER, topic].concat());
    expect(&run(&sandbox, APPLY), 0, &["1 added"]);
    sandbox.write("new name.tfvars", "name = \"new\"");
    let apply = format!("{APPLY} '-var-file=new name.tfvars'");
    lose_one_answer(&sandbox, &served, "topics/new");
    expect(&run(&sandbox, &apply), 1, &["409", "terrane import"]);
    expect(&adopt(&sandbox, &run(&sandbox, &apply), ""), 0, &["is deposed"]);
    let last = run(&sandbox, &apply);
    expect(&last, 0, &["0 added", "1 destroyed"]);
    assert!(!last.stdout.contains("Objects may"), "{last:?}");
    assert!(!sandbox.run("cloud list -data=cloud").stdout.contains("topics/old"));
}

#[test]
fn a_repeated_create_that_google_names_may_have_made_two() {
    let sandbox = Sandbox::new();
    let served = serve(&sandbox, &[]);
    let version = r#"
        resource "google_secret_manager_secret" "s" {
          secret_id = "s"
          replication {
            auto {}
          }
        }
        resource "google_secret_manager_secret_version" "v" {
          secret      = google_secret_manager_secret.s.id
          secret_data = "x"
        }"#;
    sandbox.write("main.tf", [PROVIDER, version].concat());
    lose_one_answer(&sandbox, &served, ":addVersion");
    let told = run(&sandbox, APPLY);
    expect(&told, 0, &["A create was repeated"]);
    let id = |number| format!(" projects/acme-app/secrets/s/versions/{number}");
    expect(&adopt(&sandbox, &told, &id(2)), 1, &["that very object"]);
    expect(&adopt(&sandbox, &told, &id(1)), 0, &["is deposed"]);
    expect(&run(&sandbox, APPLY), 0, &["1 destroyed", "will not be repeated"]);
    assert!(!run(&sandbox, "plan -builtin").stdout.contains("Objects may"));
}

#[test]
fn an_id_that_holds_a_secret_is_not_shown() {
    let sandbox = Sandbox::new();
    let served = serve(&sandbox, &[]);
    let topic = r#"resource "google_pubsub_topic" "t" { name = sensitive("hunter2") }"#;
    sandbox.write("main.tf", [PROVIDER, topic].concat());
    lose_one_answer(&sandbox, &served, "topics/");
    let told = run(&sandbox, APPLY);
    expect(&told, 1, &["terrane import -builtin google_pubsub_topic.t ID"]);
    assert!(!told.stdout.contains("hunter2"));
}
