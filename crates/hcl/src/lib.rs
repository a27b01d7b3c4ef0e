//! Text to syntax trees. This crate knows no values and nothing of Terraform.
