//! VPC Service Controls.

use serde_json::Value;

use crate::target::Target;
use crate::world::{items, text, texts};
use crate::{Ancestry, Answer, Object, Request, Step, Verdict, World, levels, roles, service_of};

const POLICIES: &str = "//accesscontextmanager.googleapis.com/accessPolicies";

/// Which configuration of each perimeter to apply.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Enforcement {
    Enforced,
    /// What would happen if every dry run were enforced.
    DryRun,
}

/// A step for each perimeter that the request crosses.
pub fn perimeters(world: &dyn World, request: &Request, enforcement: Enforcement) -> Answer {
    let policies = world.members(POLICIES).into_iter();
    let all: Vec<Object> =
        policies.flat_map(|p| world.members(&format!("{}/servicePerimeters", p.name))).collect();
    if all.is_empty() || !can_be_restricted(request) {
        return Answer::default();
    }
    let part = |perimeter: &Object| match enforcement {
        Enforcement::DryRun if perimeter.body["useExplicitDryRunSpec"] == true => "spec",
        _ => "status",
    };
    let (bridges, regular): (Vec<_>, Vec<_>) =
        all.iter().partition(|p| p.body["perimeterType"] == "PERIMETER_TYPE_BRIDGE");
    let crossing = Crossing {
        target: Target::new(world, request),
        source: request.from.map(|from| Ancestry::of(world, from)).unwrap_or_default(),
        service: service_of(request.permission),
    };
    let bridge = bridges.into_iter().find(|b| crossing.ends_in(&b.body[part(b)]) == (true, true));
    let steps = regular.into_iter().filter_map(|p| crossing.judge(p, part(p), bridge));
    Answer { steps: steps.collect() }
}

/// The name within its perimeter of an item of a list, such as a rule of `status.egressPolicies`.
pub fn perimeter_element(part: &str, list: &str, item: &Value) -> String {
    format!("{part}.{list} {}", item.as_str().map_or_else(|| item.to_string(), str::to_owned))
}

/// Of Resource Manager, perimeters guard only a project's policy and its tags. Acting as an
/// account is part of a call to another API.
fn can_be_restricted(request: &Request) -> bool {
    match request.parts() {
        ["resourcemanager", collection, verb] => {
            collection.starts_with("tag") || verb == "setIamPolicy"
        }
        [.., verb] => verb != "actAs",
    }
}

struct Crossing<'a> {
    target: Target<'a>,
    /// Empty for a caller outside Google Cloud.
    source: Ancestry,
    service: String,
}

/// Whether a perimeter's entry, a project or a network, names one end of the request.
fn names(entry: &str, end: &Ancestry) -> bool {
    end.has(entry) || end.names.iter().any(|name| name == entry)
}

impl Crossing<'_> {
    /// Whether the caller and the resource lie within a configuration.
    fn ends_in(&self, config: &Value) -> (bool, bool) {
        let holds = |end| texts(&config["resources"]).any(|entry| names(entry, end));
        // A network is in a perimeter as a source of calls. As a resource it is its project's.
        let resource = texts(&config["resources"]).any(|entry| self.target.ancestry.has(entry));
        (holds(&self.source), resource)
    }

    fn judge(&self, perimeter: &Object, part: &str, bridge: Option<&Object>) -> Option<Step> {
        let (config, service) = (&perimeter.body[part], self.service.as_str());
        let (name, member) = (text(&perimeter.body["name"]), self.target.request.member);
        let step = |verdict, why| Step::new(verdict, why).by(&perimeter.name, None);
        let (from_inside, to_inside) = self.ends_in(config);
        if (from_inside || to_inside) && self.target.world.is_assumed(&perimeter.name) {
            return Some(step(Verdict::Unknown, format!("what {name} restricts is not known")));
        }
        let is_restricted = texts(&config["restrictedServices"]).any(|s| s == service);
        let accessible = &config["vpcAccessibleServices"];
        let is_listed = |s| s == service || s == "*" || s == "RESTRICTED-SERVICES" && is_restricted;
        // That list binds callers in networks, and not one service that calls another.
        if from_inside
            && self.target.request.from.is_some_and(|from| from.contains("/global/networks/"))
            && accessible["enableRestriction"] == true
            && !texts(&accessible["allowedServices"]).any(is_listed)
        {
            let step = step(Verdict::No, format!("{service} is not accessible within {name}"));
            return Some(step.mended_by(format!("Add {service} to its allowed_services.")));
        }
        if !is_restricted || from_inside == to_inside {
            return None;
        }
        let Ancestry { names, project, .. } = &self.target.ancestry;
        if project.is_none() && names.iter().any(|it| self.target.world.is_assumed(it)) {
            return Some(step(Verdict::Unknown, format!("the resource may lie outside {name}")));
        }
        if let Some(bridge) = bridge {
            let why = format!("the bridge {} crosses {name}", text(&bridge.body["name"]));
            return Some(Step::new(Verdict::Yes, why).by(&bridge.name, None));
        }
        let direction = if to_inside { "ingress" } else { "egress" };
        let list = format!("{direction}Policies");
        let by_rule = items(&config[&list]).iter().enumerate().map(|(index, rule)| {
            (self.rule_admits(rule, direction), format!("{direction} rule {index}"), Some(rule))
        });
        let by_level = (texts(&config["accessLevels"]).filter(|_| to_inside))
            .map(|level| (levels::meets(&self.target, level), format!("the level {level}"), None));
        let best = by_rule.chain(by_level).min_by_key(|(verdict, ..)| !*verdict);
        let (verdict, what, rule) =
            best.filter(|best| best.0 != Verdict::No).unwrap_or((Verdict::No, String::new(), None));
        let why = match verdict {
            Verdict::Yes => format!("{what} of {name} admits {member}"),
            Verdict::Unknown => format!("{what} of {name} may admit {member}"),
            Verdict::No => {
                format!("{name} restricts {service}, and allows {member} no {direction}")
            }
        };
        let element = rule.map(|rule| perimeter_element(part, &list, rule));
        let fix = format!("Give {name} an {direction} rule for {member} and {service}.");
        Some(Step { element, fix: (verdict == Verdict::No).then_some(fix), ..step(verdict, why) })
    }

    fn rule_admits(&self, rule: &Value, direction: &str) -> Verdict {
        let (from, to) = (&rule[format!("{direction}From")], &rule[format!("{direction}To")]);
        let checks_source =
            direction == "ingress" || from["sourceRestriction"] == "SOURCE_RESTRICTION_ENABLED";
        let reaches = |entry| entry == "*" || names(entry, &self.target.ancestry);
        let sources = items(&from["sources"]).iter().map(|source| self.comes_from(source));
        Verdict::from(texts(&to["resources"]).any(reaches))
            .and(|| self.is_identity(from))
            .and(|| if checks_source { Verdict::any(sources) } else { Verdict::Yes })
            .and(|| self.is_operation(to))
    }

    fn is_identity(&self, from: &Value) -> Verdict {
        let principal = &self.target.principal;
        match text(&from["identityType"]) {
            "ANY_IDENTITY" => Verdict::Yes,
            "ANY_USER_ACCOUNT" | "ANY_SERVICE_ACCOUNT"
                if !principal.is_user() && principal.account().is_none() =>
            {
                !Verdict::yes_or_unknown(self.target.request.member == "allUsers")
            }
            "ANY_USER_ACCOUNT" => principal.is_user().into(),
            "ANY_SERVICE_ACCOUNT" => principal.account().is_some().into(),
            _ => principal.is_in_any(&from["identities"]),
        }
    }

    fn comes_from(&self, source: &Value) -> Verdict {
        match (source["accessLevel"].as_str(), source["resource"].as_str()) {
            (Some("*"), _) => Verdict::Yes,
            (Some(level), _) => levels::meets(&self.target, level),
            (_, Some(entry)) => names(entry, &self.source).into(),
            _ => Verdict::Unknown,
        }
    }

    fn is_operation(&self, to: &Value) -> Verdict {
        let permission = self.target.request.permission;
        let selects = |selector: &Value| match selector["method"].as_str() {
            Some("*") => Verdict::Yes,
            // Storage names its methods after their permissions. Other APIs do not.
            Some(method) if permission.starts_with("storage.") => {
                (method.strip_prefix("google.") == Some(permission)).into()
            }
            Some(_) => Verdict::Unknown,
            None => (selector["permission"] == permission).into(),
        };
        let by_method = items(&to["operations"]).iter().map(|operation| {
            match (text(&operation["serviceName"]), items(&operation["methodSelectors"])) {
                ("*", _) => Verdict::Yes,
                (service, _) if service != self.service => Verdict::No,
                (_, []) => Verdict::Unknown,
                (_, selectors) => Verdict::any(selectors.iter().map(selects)),
            }
        });
        let by_role = texts(&to["roles"]).map(|r| roles::holds(self.target.world, r, permission));
        Verdict::any(by_method.chain(by_role))
    }
}
