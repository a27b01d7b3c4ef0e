use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use prost::Message;
use terrane_address::{Key, Mode, Resource, ResourceInstance};
use terrane_provider::*;
use terrane_value::{Type, Value};

use crate::messages::{AttributeTail5, AttributeTail6, Protocol};
use crate::output::Output;
use crate::process::Handshake;
use crate::{Plugin, Settings, fake};

crate::host_fake_provider!();

struct Bench {
    dir: tempfile::TempDir,
    executable: PathBuf,
    settings: Settings,
}

impl Bench {
    fn new(manner: &str) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let executable = fake::install(dir.path(), manner, &dir.path().join("journal"));
        let settings = Settings {
            schema_cache: Some(dir.path().join("cache/schemas")),
            ..Settings::default()
        };
        Self { dir, executable, settings }
    }

    fn open(&self) -> Result<Plugin, Problem> {
        Plugin::open(&self.executable, self.settings.clone())
    }

    /// The rest of each line of the journal that starts with `word`.
    fn noted(&self, word: &str) -> Vec<String> {
        let journal = fs::read_to_string(self.dir.path().join("journal")).unwrap();
        journal
            .lines()
            .filter_map(|line| Some(line.strip_prefix(word)?.trim().to_owned()))
            .collect()
    }

    fn assert_nothing_left(&self) {
        for id in self.noted("start") {
            let probe =
                std::process::Command::new("sh").args(["-c", "kill -0 $0", &id]).output().unwrap();
            assert!(!probe.status.success(), "process {id} still runs");
        }
        for socket in self.noted("socket") {
            assert!(!Path::new(&socket).parent().unwrap().exists(), "{socket} is left");
        }
    }
}

fn configure(plugin: &Plugin, token: &str) -> Arc<dyn Session> {
    plugin.configure(&Value::object([("token", token.into())])).value.unwrap()
}

fn thing(plugin: &Plugin, fields: &[(&str, &str)]) -> Value {
    let blank = plugin.schema(Mode::Managed, "fake_thing").unwrap().block.empty_value();
    fields.iter().fold(blank, |object, &(name, text)| object.with_entry(name, text.into()))
}

fn create(plugin: &Plugin, session: &dyn Session, quirk: &str) -> Answer<Applied> {
    let resource =
        Resource { mode: Mode::Managed, type_name: "fake_thing".into(), name: "a".into() };
    let address = &ResourceInstance { module: Default::default(), resource, key: Key::None };
    let config = &thing(plugin, &[("name", "a"), ("password", "pw"), ("quirk", quirk)]);
    let (call, prior) =
        (Call { address, meta: None }, &Remote::new(Value::null(config.ty().clone())));
    let planned = session.plan(call, PlanRequest { prior, proposed: config, config });
    let Some(Planned { object, .. }) = &planned.value else {
        return Answer { value: None, problems: planned.problems };
    };
    session.apply(call, ApplyRequest { prior: &prior.value, planned: object, config })
}

#[test]
fn an_object_is_created_over_protocol_6() {
    let bench = Bench::new("plain");
    let plugin = bench.open().unwrap();
    let schema = plugin.schema(Mode::Managed, "fake_thing").unwrap();
    let rule = Type::object([("key", Type::String), ("port", Type::Number)]);
    assert_eq!(schema.block.attribute("rules").unwrap().ty, Type::list(rule));
    assert!(schema.block.attribute("password").unwrap().write_only);
    let problems = plugin.validate(Mode::Managed, "fake_thing", &thing(&plugin, &[("name", "")]));
    assert_eq!(
        problems,
        [Problem::error("Empty name", "").at(terrane_value::Path::root().attr("name"))]
    );

    let object = create(&plugin, &*configure(&plugin, "t"), "none").value.unwrap().object;
    assert_eq!(object.value, thing(&plugin, &[("id", "id-a"), ("name", "a"), ("quirk", "none")]));
    assert_eq!(object.identity, Some(Value::object([("name", "a".into())])));
    assert_eq!(*object.private, *b"applied");
    assert_eq!(bench.noted("write"), ["a private=planned password=pw token=t module=-"]);
    drop(plugin);
    assert_eq!(bench.noted("shutdown").len(), 1);
    bench.assert_nothing_left();
}

#[test]
fn there_is_one_process_for_each_configuration() {
    for (manner, schema_calls) in [("plain", 1), ("eager", 3)] {
        let bench = Bench::new(manner);
        drop(bench.open().unwrap());
        let plugin = bench.open().unwrap();
        assert_eq!(plugin.type_names(Mode::Ephemeral), ["fake_token"]);
        assert_eq!(bench.noted("start").len(), 1, "cached schemas need no process");
        assert_eq!(plugin.call("upper", &["a".into()]).unwrap(), Value::from("A"));
        let sessions = [configure(&plugin, "one"), configure(&plugin, "two")];
        assert_eq!((bench.noted("start").len(), bench.noted("schemas").len()), (3, schema_calls));
        drop((plugin, sessions));
        bench.assert_nothing_left();
    }
}

#[test]
fn a_damaged_cache_is_fetched_again() {
    let bench = Bench::new("plain");
    let document = bench.open().unwrap().schema_document().unwrap();
    assert!(document.contains(r#""password":{"type":"string","description_kind":"plain","optional":true,"write_only":true}"#));
    let path = bench.settings.schema_cache.as_ref().unwrap();
    let good = fs::read(path).unwrap();
    let flipped = |at: usize| [&good[..at], &[good[at] ^ 1], &good[at + 1..]].concat();
    for damaged in
        [Vec::new(), good[..good.len() / 2].to_vec(), flipped(3), flipped(good.len() - 9)]
    {
        fs::write(path, damaged).unwrap();
        assert_eq!(bench.open().unwrap().schema_document().unwrap(), document);
        assert_eq!(fs::read(path).unwrap(), good);
    }
}

#[test]
fn a_plugin_that_does_not_start_is_quoted() {
    let mut bench = Bench::new("broken");
    let detail = bench.open().err().unwrap().detail;
    assert!(
        detail.ends_with(
            "ended with exit status: 3. Its last output was:\n\n  the licence has expired"
        ),
        "{detail}"
    );
    bench.executable.set_extension("absent");
    assert!(bench.open().err().unwrap().detail.contains("cannot be run: No such file"));

    let mut bench = Bench::new("mute");
    bench.settings.patience = Duration::from_secs(1);
    fs::write(bench.dir.path().join("journal"), "").unwrap();
    assert!(bench.open().err().unwrap().detail.contains("gave no handshake within 1s"));
    bench.assert_nothing_left();
}

#[test]
fn a_crash_or_a_hang_fails_this_call_and_later_ones() {
    let crash = "ended with exit status: 2. Its last output was:\n\n  panic: out of cheese\n  \n  goroutine 1";
    for (quirk, said) in [("crash", crash), ("hang", "stuck in a loop")] {
        let mut bench = Bench::new("plain");
        bench.settings.patience = Duration::from_secs(5);
        let plugin = bench.open().unwrap();
        let session = configure(&plugin, "t");
        let problems = create(&plugin, &*session, quirk).problems;
        assert_eq!(problems[0].summary, "Plugin did not respond");
        assert!(problems[0].detail.contains(said), "{problems:?}");
        assert!(problems[0].leaves_doubt);
        // A plugin that is already gone cannot have made anything.
        let unheard = problems[0].clone().leaving_doubt(false);
        assert_eq!(create(&plugin, &*session, "none").problems, [unheard]);
        bench.assert_nothing_left();
    }
}

#[test]
fn a_stop_ends_what_is_under_way() {
    let bench = Bench::new("plain");
    let plugin = bench.open().unwrap();
    let session = configure(&plugin, "t");
    let problems = std::thread::scope(|scope| {
        let creating = scope.spawn(|| create(&plugin, &*session, "await-stop").problems);
        plugin.stop();
        creating.join().unwrap()
    });
    assert_eq!(problems, [Problem::error("Stopped", "")]);
}

#[test]
fn the_stdio_stream_reaches_the_log() {
    let mut bench = Bench::new("plain");
    let (send, lines) = mpsc::channel();
    let send = Mutex::new(send);
    bench.settings.log =
        Some(Arc::new(move |line| drop(send.lock().unwrap().send(line.to_owned()))));
    let _plugin = bench.open().unwrap();
    assert_eq!(lines.recv().unwrap(), "printed after the handshake");
}

#[test]
fn the_last_output_leaves_out_the_log() {
    let long_panic = format!("panic: cause\n{}", "frame\n".repeat(500));
    let cases = [
        ("[DEBUG] request:\npassword=x\n[ERROR] refused\nwhy", "[ERROR] refused\nwhy".to_owned()),
        ("{\"@level\":\"debug\",\"@message\":\"x\"}\nplain", "plain".to_owned()),
        (&long_panic, format!("panic: cause{}", "\nframe".repeat(59))),
    ];
    for (printed, kept) in cases {
        let output = Output::new(None);
        output.drain(printed.as_bytes());
        assert_eq!(output.last(), kept);
    }
}

#[test]
fn bad_handshakes_are_explained() {
    assert_eq!(Handshake::parse("1|5|unix|/tmp/s|grpc|AQI").unwrap().certificate, [1, 2]);
    for (line, complaint) in [
        ("usage: tool", "where a handshake was due"),
        ("1|4|unix|/tmp/s|netrpc|AQI", "speaks protocol 4"),
        ("1|6|tcp|127.0.0.1:1|grpc|AQI", "on a Unix socket"),
        ("1|6|unix|/tmp/s|grpc|", "no readable certificate"),
    ] {
        assert!(Handshake::parse(line).err().unwrap().contains(complaint), "{line}");
    }
}

#[test]
fn the_protocols_number_write_only_differently() {
    let five = AttributeTail5 { write_only: true, ..Default::default() }.encode_to_vec();
    let six = AttributeTail6 { write_only: true, ..Default::default() }.encode_to_vec();
    assert_eq!((&five[..], &six[..]), (&[10 << 3, 1][..], &[11 << 3, 1][..]));
    assert!(Protocol::V5.attribute(&five).unwrap().1.write_only);
    assert!(Protocol::V6.attribute(&six).unwrap().1.write_only);
}
