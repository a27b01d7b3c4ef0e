variable "project_id" {
  description = "The workload's project, in an Assured Workloads ITAR folder."
  type        = string
}

variable "cmek_project_id" {
  description = "The project of the keys."
  type        = string
}

variable "region" {
  description = "The region of the machines and their keys."
  type        = string
  default     = "us-central1"

  validation {
    condition     = startswith(var.region, "us-")
    error_message = "The enclave must be in a US region."
  }
}

variable "sa_prefix" {
  description = "What the ids of the tiers' accounts start with."
  type        = string
  default     = "itar"
}

variable "org_policies" {
  description = "Set organisation policies on the project. Turn it off where the folder sets them."
  type        = bool
  default     = true
}

variable "hpc_network_name" {
  description = "The HPC network."
  type        = string
  default     = "hpc-vpc"
}

variable "hpc_subnets" {
  description = "Its subnets, each with subnet_name, subnet_ip and subnet_region. HPC nodes are in the first, and the database in the last."
  type        = list(map(string))
}

variable "hpc_router_name" {
  description = "Its router."
  type        = string
  default     = "hpc-itar-router"
}

variable "hpc_router_region" {
  description = "Its router's region. The default is `region`."
  type        = string
  default     = null
}

variable "hpc_nat_name" {
  description = "Its Cloud NAT."
  type        = string
  default     = "hpc-itar-nat"
}

variable "dmz_network_name" {
  description = "The DMZ network."
  type        = string
  default     = "dmz-vpc"
}

variable "dmz_subnets" {
  description = "Its subnets, each with subnet_name, subnet_ip and subnet_region. The DMZ machines are in the first."
  type        = list(map(string))
}

variable "dmz_router_name" {
  description = "Its router."
  type        = string
  default     = "dmz-itar-router"
}

variable "dmz_router_region" {
  description = "Its router's region. The default is `region`."
  type        = string
  default     = null
}

variable "dmz_nat_name" {
  description = "Its Cloud NAT."
  type        = string
  default     = "dmz-itar-nat"
}

variable "egress_ranges" {
  description = "The public ranges that machines may reach on 443 through Cloud NAT, such as a package mirror."
  type        = list(string)
  default     = []
}

variable "iap_name" {
  description = "The firewall rule that admits IAP."
  type        = string
  default     = "iap"
}

variable "iap_members" {
  description = "The users, groups and service accounts that may enter."
  type        = list(string)
}

variable "private_service_connect_name" {
  description = "The address of the HPC network's endpoint for Google's APIs."
  type        = string
  default     = "apis"
}

variable "private_service_connect_ip" {
  description = "That address, outside every subnet."
  type        = string
  default     = "10.0.1.8"
}

variable "dmz_private_service_connect_ip" {
  description = "The same for the DMZ network, since an endpoint does not cross a peering."
  type        = string
  default     = "10.0.1.9"
}

variable "private_service_forwarding_rule" {
  description = "The endpoint's forwarding rule: up to 17 letters and digits."
  type        = string
  default     = "apis"
}

variable "storage_endpoint_ip" {
  description = "The address of a regional Private Service Connect endpoint for Cloud Storage, if you have made one."
  type        = string
  default     = null
}
