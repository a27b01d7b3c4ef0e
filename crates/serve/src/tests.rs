//! The repairs of URLs, each as a client was seen to need it. The tests of `terrane cloud` cover
//! the rest over a socket.

use crate::address::{is_google, of_endpoint};

#[test]
fn an_endpoint_means_googles_url() {
    let table = "
        /iam.googleapis.com/v1/projects/p?a=%2F   iam.googleapis.com/v1/projects/p?a=%2F
        /iam.googleapis.com/v1/v1/projects/p      iam.googleapis.com/v1/projects/p
        /iap.googleapis.com/v1/v1beta1/projects/p iap.googleapis.com/v1beta1/projects/p
        /sqladmin.googleapis.com/sql/v1beta4/sql/v1beta4/flags sqladmin.googleapis.com/sql/v1beta4/flags
        /dns/v1/projects/p                        dns.googleapis.com/dns/v1/projects/p
        /dns.googleapis.comv1/dns/v1/projects/p   dns.googleapis.com/dns/v1/projects/p
        /upload/storage/v1/b/b/o                  storage.googleapis.com/upload/storage/v1/b/b/o
        /bucket/v1/v2/object                      storage.googleapis.com/bucket/v1/v2/object
        /storage.googleapis.com/storage/v1/b/v1/o storage.googleapis.com/storage/v1/b/v1/o
        /batch/compute/v1                         compute.googleapis.com/batch/compute/v1
        /computeMetadata/v1/                      metadata.google.internal/computeMetadata/v1/";
    for row in table.trim().lines() {
        let (sent, meant) = row.trim().split_once(' ').unwrap();
        assert_eq!(of_endpoint(&sent.parse().unwrap(), ""), format!("https://{}", meant.trim()));
    }
}

#[test]
fn a_beta_client_gets_the_beta_api() {
    let sent = "/compute.googleapis.com/compute/v1/projects/p".parse().unwrap();
    assert_eq!(
        of_endpoint(&sent, "Terraform/1.15.5 terraform-provider-google-beta/7.33.0"),
        "https://compute.googleapis.com/compute/beta/projects/p"
    );
}

#[test]
fn googles_hosts_are_known_in_any_spelling() {
    assert!(["IAM.GoogleAPIs.com.", "gcr.io", "us-docker.pkg.dev"].into_iter().all(is_google));
    assert!(!["notgoogleapis.com", "googleapis.com.example.com", ""].into_iter().any(is_google));
}
