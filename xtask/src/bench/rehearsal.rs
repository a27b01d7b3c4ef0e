//! Measures `terrane check`, and a rehearsal of the quickstart against Terraform.

use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::Result;
use crate::tools::{Tools, build_release, repository, run};

const RUNS: usize = 3;

/// A fifth of the resources are firewall rules, and the rest are machines, accounts and subnetworks.
const STACK: &str = r#"
variable "size" { type = number }

provider "google" {
  project = "acme-app"
  region  = "us-central1"
  zone    = "us-central1-a"
}

resource "google_compute_network" "main" {
  name                    = "main"
  auto_create_subnetworks = false
}

resource "google_compute_subnetwork" "team" {
  count                    = var.size / 10
  name                     = "team-${count.index}"
  network                  = google_compute_network.main.id
  ip_cidr_range            = cidrsubnet("10.0.0.0/8", 16, count.index)
  private_ip_google_access = true
}

resource "google_compute_firewall" "app" {
  count         = var.size / 5
  name          = "app-${count.index}"
  network       = google_compute_network.main.id
  source_ranges = [count.index % 10 == 0 ? "0.0.0.0/0" : cidrsubnet("10.0.0.0/8", 16, count.index)]
  target_tags   = ["app-${count.index}"]
  allow {
    protocol = "tcp"
    ports    = ["22", "443"]
  }
}

resource "google_service_account" "app" {
  count      = var.size / 2 - 1
  account_id = "account-${count.index}"
}

resource "google_compute_instance" "app" {
  count        = var.size / 5
  name         = "app-${count.index}"
  machine_type = "e2-small"
  tags         = ["app-${count.index}"]
  boot_disk {
    initialize_params { image = "debian-cloud/debian-12" }
  }
  network_interface {
    subnetwork = google_compute_subnetwork.team[floor(count.index / 2)].id
    dynamic "access_config" {
      for_each = count.index % 2 == 0 ? [1] : []
      content {}
    }
  }
  service_account {
    email  = google_service_account.app[count.index].email
    scopes = ["cloud-platform"]
  }
}
"#;

pub fn measure() -> Result<()> {
    let (terrane, tools, dir) = (build_release()?, Tools::install()?, tempfile::tempdir()?);
    fs::write(dir.path().join("main.tf"), STACK)?;
    println!("| Measure | Median of {RUNS} |\n| --- | --- |");
    for size in [100, 5000] {
        let mut check = Command::new(&terrane);
        check.current_dir(&dir).args(["check", "-html=report.html", &format!("-var=size={size}")]);
        println!(
            "| `check` of {size} resources | {:.2?} |",
            median(|| run(check.stdout(Stdio::null())))?
        );
    }

    let copy = dir.path().join("quickstart");
    run(Command::new("cp").arg("-R").arg(repository().join("examples/quickstart")).arg(&copy))?;
    let shell = |prefix: &[&str], script: &str| -> Result<()> {
        let mut command =
            tools.command(prefix.first().map_or("sh".as_ref(), |_| terrane.as_os_str()))?;
        command.args(prefix).args(["-c", script]).arg(&terrane).current_dir(&copy);
        run(command.stdout(Stdio::null()).stderr(Stdio::null()))
    };
    let both = |tool: &str, flags| {
        format!("{tool} apply -auto-approve {flags} && {tool} destroy -auto-approve {flags}")
    };
    let own = median(|| shell(&[], &format!("rm -rf .terrane && {}", both("\"$0\"", "-local"))))?;
    shell(&[], "terraform init")?;
    let official = median(|| {
        shell(
            &["cloud", "exec", "--", "sh"],
            &(both("terraform", "") + " && rm terraform.tfstate*"),
        )
    })?;
    println!("| The quickstart, applied and destroyed with `-local` | {own:.2?} |");
    println!("| The same by Terraform under `cloud exec` | {official:.2?} |");
    Ok(())
}

fn median(mut work: impl FnMut() -> Result<()>) -> Result<Duration> {
    let mut times = Vec::new();
    for _ in 0..RUNS {
        let start = Instant::now();
        work()?;
        times.push(start.elapsed());
    }
    times.sort();
    Ok(times[RUNS / 2])
}
