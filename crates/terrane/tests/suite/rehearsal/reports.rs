//! The reports of `check`.

use serde_json::Value;

use super::*;

const MARKUP: &str = "</title></svg><img src=x onerror=alert(1)><script>alert(1)</script> & \\\"";
const SECRET: &str = "correct-horse-battery";

fn checked(arguments: &str) -> (Sandbox, Output) {
    let sandbox = Sandbox::new();
    let rest = format!(
        r#"
        resource "google_compute_subnetwork" "s" {{
          name          = "s"
          description   = "{MARKUP}"
          network       = google_compute_network.n.id
          ip_cidr_range = "10.0.0.0/24"
        }}
        resource "google_compute_firewall" "ssh" {{
          name          = "ssh"
          network       = google_compute_network.n.id
          source_ranges = ["0.0.0.0/0"]
          allow {{ protocol = "tcp" }}
        }}
        resource "google_compute_instance" "vm" {{
          for_each     = toset(["{MARKUP}"])
          name         = "vm"
          zone         = "us-central1-a"
          machine_type = "e2-small"
          description  = sensitive("{SECRET}")
          metadata     = {{ password = sensitive("{SECRET}") }}
          boot_disk {{
            initialize_params {{ image = "debian-cloud/debian-12" }}
          }}
          network_interface {{
            subnetwork = google_compute_subnetwork.s.id
            access_config {{}}
          }}
        }}"#
    );
    sandbox.write("my stack/main.tf", [PROVIDER, NETWORK, &rest].concat());
    let output = sandbox.run(&format!("'-chdir=my stack' check {arguments}"));
    assert_eq!(output.code, 2, "{output:?}");
    (sandbox, output)
}

#[test]
fn every_form_has_the_findings_and_none_the_secret() {
    let (sandbox, output) = checked("-json -sarif=r.sarif -html=r.html");
    let [sarif, page] =
        ["r.sarif", "r.html"].map(|name| sandbox.read(&format!("my stack/{name}")).unwrap());
    assert!([&output.stdout, &sarif, &page].iter().all(|text| !text.contains(SECRET)));

    let report: Value = serde_json::from_str(&output.stdout).unwrap();
    let findings = report["findings"].as_array().unwrap();
    assert_eq!(
        findings.iter().map(|it| &it["id"]).collect::<Vec<_>>(),
        ["secret-in-metadata", "open-port"]
    );
    assert_eq!(
        [&findings[1]["severity"], &findings[1]["file"], &findings[1]["trace"]["answer"]],
        ["warning", "main.tf", "yes"]
    );

    let results = &serde_json::from_str::<Value>(&sarif).unwrap()["runs"][0]["results"];
    let place = &results[0]["locations"][0]["physicalLocation"];
    assert_eq!(
        [&results[0]["level"], &place["artifactLocation"]["uri"]],
        ["error", "my%20stack/main.tf"]
    );
    assert_eq!(place["region"]["startLine"], findings[0]["line"]);
    assert!(!page.contains("<img") && !page.contains("<script") && page.contains("onerror"));
}

/// The page is framed by one that inspects it, since its own policy lets no script run.
#[cfg(feature = "parity")]
#[test]
fn chromium_shows_markup_as_text_and_a_path_when_it_is_chosen() {
    let (sandbox, _) = checked("-html=../r.html");
    let probe = r##"<iframe src="r.html#t1" width="1400" height="900" onload="
        const page = this.contentDocument, shown = id => getComputedStyle(page.getElementById(id)).opacity;
        const dangling = [...page.querySelectorAll('a')].filter(a => !page.querySelector(a.getAttribute('href')));
        document.title = ['elements', page.querySelectorAll('img, script').length,
          'text', page.querySelector('.subnetwork title').textContent.includes('<img src=x'),
          'paths', shown('t0'), shown('t1'), page.querySelectorAll('#t1 path').length, 'dangling', dangling.length].join(' ')"></iframe>"##;
    sandbox.write("probe.html", probe);
    let mut arguments = vec![
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--allow-file-access-from-files",
        "--user-data-dir=browser",
        "--dump-dom",
        "probe.html",
    ];
    arguments.extend(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    let output = sandbox.command_of("chromium", arguments).run();
    expect(&output, 0, &["<title>elements 0 text true paths 0 1 1 dangling 0</title>"]);
}

#[test]
fn a_box_of_machines_has_its_name_and_counts_the_public_ones() {
    let sandbox = Sandbox::new();
    let machines = r#"
        resource "google_compute_instance" "app" {
          count        = 3
          name         = "app-${count.index}"
          zone         = "us-central1-a"
          machine_type = "e2-small"
          boot_disk {
            initialize_params { image = "debian-cloud/debian-12" }
          }
          network_interface {
            network = "default"
            dynamic "access_config" {
              for_each = count.index == 0 ? [1] : []
              content {}
            }
          }
        }"#;
    sandbox.write("main.tf", [PROVIDER, machines].concat());
    expect(&sandbox.run("check -html=r.html"), 0, &["Checked 3 resources"]);
    let page = sandbox.read("r.html").unwrap();
    assert!(page.contains(">app-0<tspan") && page.contains(">3 machines, 1 public<"), "{page}");
}
