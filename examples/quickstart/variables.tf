variable "project" {
  description = "The project to build in. The embedded cloud makes any project that is named."
  type        = string
  default     = "quickstart-project"
}

variable "region" {
  type    = string
  default = "us-central1"
}

variable "subnets" {
  description = "Address ranges by name. Moving a range replaces its subnet."
  type        = map(string)
  default = {
    web  = "10.0.1.0/24"
    data = "10.0.2.0/24"
  }
}

variable "web_ports" {
  description = "The TCP ports open to the internet. A change is made in place."
  type        = list(string)
  default     = ["443"]
}

variable "api_key" {
  description = "The secret's content. A change replaces the secret's version."
  type        = string
  default     = "not-a-real-key"
  sensitive   = true
}
