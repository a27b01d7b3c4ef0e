variable "project_id" {
  description = "The project."
  type        = string
}

variable "region" {
  description = "The region."
  type        = string
}

variable "subnetwork" {
  description = "The id or link of a subnetwork in the region."
  type        = string
}

variable "network" {
  description = "The id or link of its network."
  type        = string
}

variable "secret" {
  description = "The id, projects/PROJECT/secrets/NAME, of the secret that holds the shared secret."
  type        = string

  validation {
    condition     = can(regex("^projects/[\\w.:-]+/secrets/[\\w-]+$", var.secret))
    error_message = "Give the id of a secret: projects/PROJECT/secrets/NAME."
  }
}

variable "tls_secret" {
  description = "The id of a secret that holds a certificate chain and its key in PEM. With one, the relays also listen for TLS on 5349."
  type        = string
  default     = null

  validation {
    condition     = var.tls_secret == null ? true : can(regex("^projects/[\\w.:-]+/secrets/[\\w-]+$", var.tls_secret))
    error_message = "Give the id of a secret: projects/PROJECT/secrets/NAME."
  }
}

variable "name" {
  description = "What the names of the resources start with."
  type        = string
  default     = "turn"
}

variable "realm" {
  description = "The TURN realm. The default is broker.endpoints.PROJECT.cloud.goog."
  type        = string
  default     = null

  validation {
    condition     = var.realm == null ? true : can(regex("^[\\w.-]+$", var.realm))
    error_message = "A realm is a host name."
  }
}

variable "service_account" {
  description = "The email of the machines' account. When empty, they get one of their own."
  type        = string
  default     = ""
}

variable "scopes" {
  description = "The machines' OAuth scopes. Secret Manager takes only cloud-platform."
  type        = list(string)
  default     = ["cloud-platform"]
}

variable "zones" {
  description = "The zones. The default is the region's first three."
  type        = list(string)
  default     = []
}

variable "turn_pool_instance_count" {
  description = "How many relays there are, or the fewest when they scale."
  type        = number
  default     = 1
}

variable "turn_pool_max_instance_count" {
  description = "The most relays. With it they scale by CPU, and do not keep their addresses."
  type        = number
  default     = null
}

variable "turn_pool_machine_type" {
  description = "The machine type."
  type        = string
  default     = "e2-highcpu-2"
}

variable "turn_pool_preemptive_nodes" {
  description = "Use preemptible machines."
  type        = bool
  default     = false
}

variable "turn_pool_disk_size_gb" {
  description = "The size of the boot disk."
  type        = number
  default     = 10
}

variable "turn_pool_disk_type" {
  description = "The type of the boot disk."
  type        = string
  default     = "pd-balanced"
}

variable "relay_ports" {
  description = "The UDP ports on which each machine relays."
  type        = object({ first = number, last = number })
  default     = { first = 49152, last = 65535 }
}

variable "user_quota" {
  description = "The most allocations that one user may hold on a relay."
  type        = number
  default     = 12
}

variable "coturn_image" {
  description = "The coturn image, with a version or digest."
  type        = string
  default     = "coturn/coturn:4.7.0"

  validation {
    condition     = can(regex("^[a-z0-9./:_-]+(@sha256:[0-9a-f]{64}|:[\\w.-]+)$", var.coturn_image)) && !endswith(var.coturn_image, ":latest")
    error_message = "Pin the image to a version or a digest."
  }
}

variable "credential_image" {
  description = "The image of a service that issues credentials on port 8088, with a version or digest. Without one, none runs."
  type        = string
  default     = null

  validation {
    condition     = var.credential_image == null ? true : can(regex("^[a-z0-9./:_-]+(@sha256:[0-9a-f]{64}|:[\\w.-]+)$", var.credential_image)) && !endswith(var.credential_image, ":latest")
    error_message = "Pin the image to a version or a digest."
  }
}

variable "credential_client_ranges" {
  description = "The internal ranges that may reach the credential service. It trusts their header, so list only a proxy that has authenticated the user."
  type        = list(string)
  default     = []
}

variable "auth_header_name" {
  description = "The header from which the credential service takes the user."
  type        = string
  default     = "x-goog-authenticated-user-email"

  validation {
    condition     = can(regex("^[\\w-]+$", var.auth_header_name))
    error_message = "It must be the name of a header."
  }
}
