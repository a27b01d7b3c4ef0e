//! Random policies against a model in plain two-valued logic. The model tries every way in which
//! the hidden facts could turn out, and a definite answer must hold in all of them.

use fastrand::Rng;

use super::*;

/// Each place, its name in a deny policy, and the index of the place above it.
const PLACES: [(&str, Option<&str>, Option<usize>); 6] = [
    (ORG, Some("organizations/1"), None),
    (FOLDER, Some("folders/2"), Some(0)),
    (APP, Some("projects/3"), Some(1)),
    (OTHER, Some("projects/4"), Some(0)),
    (SECRET, None, Some(2)),
    (BUCKET, None, Some(2)),
];
/// Each member in the spellings of allow and deny policies.
const MEMBERS: [[&str; 2]; 4] = [
    [ADA, "principal://goog/subject/ada@example.com"],
    [
        ROBOT,
        "principal://iam.googleapis.com/projects/-/serviceAccounts/robot@app.iam.gserviceaccount.com",
    ],
    ["allUsers", "principalSet://goog/public:all"],
    ["group:ops@example.com", "principalSet://goog/group/ops@example.com"],
];
const PERMISSIONS: [[&str; 2]; 2] = [
    ["secretmanager.versions.access", "secretmanager.googleapis.com/*.access"],
    ["storage.objects.get", "storage.googleapis.com/objects.get"],
];
const ROLES: [&str; 4] =
    ["roles/owner", "roles/storage.objectViewer", "roles/browser", "roles/spanner.admin"];
const CONDITIONS: [Option<&str>; 4] = [None, Some("1 < 2"), Some("false"), Some("origin.ip == ''")];

/// Indices into the tables above. In each of members, roles and conditions, the last is hidden.
#[derive(Debug)]
struct Rule {
    denies: bool,
    place: usize,
    member: usize,
    exception: Option<usize>,
    role: usize,
    condition: usize,
}

impl Rule {
    fn random(rng: &mut Rng) -> Self {
        let denies = rng.u8(..4) == 0;
        Self {
            denies,
            place: rng.usize(..if denies { 4 } else { 6 }),
            member: rng.usize(..4),
            exception: rng.bool().then(|| rng.usize(..4)).filter(|_| denies),
            role: rng.usize(..if denies { 2 } else { 4 }),
            condition: rng.usize(..4),
        }
    }

    fn write(&self, world: &mut Objects) {
        let (name, container, _) = PLACES[self.place];
        let (member, condition) = (MEMBERS[self.member], CONDITIONS[self.condition]);
        if !self.denies {
            return world.grant(name, ROLES[self.role], member[0], condition);
        }
        let rule = json!({
            "deniedPrincipals": [member[1]],
            "exceptionPrincipals": self.exception.map(|spared| [MEMBERS[spared][1]]),
            "deniedPermissions": [PERMISSIONS[self.role][1]],
            "denialCondition": {"expression": condition},
        });
        world.deny(container.unwrap(), rule);
    }

    fn applies(&self, [caller, permission, place]: [usize; 3], hidden: u8) -> bool {
        let names = |member| member == caller || member == 2 || member == 3 && hidden & 1 != 0;
        std::iter::successors(Some(place), |place| PLACES[*place].2).any(|p| p == self.place)
            && names(self.member)
            && !self.exception.is_some_and(names)
            && (self.role == permission || self.role == 3 && hidden & 2 != 0)
            && (self.condition < 2 || self.condition == 3 && hidden & 4 != 0)
    }

    fn is_plain(&self) -> bool {
        ![self.member, self.exception.unwrap_or(0), self.role, self.condition].contains(&3)
    }
}

#[test]
fn answers_agree_with_the_model() {
    let mut seen = BTreeMap::<_, usize>::new();
    for seed in 0..600 {
        let mut rng = Rng::with_seed(seed);
        let rules: Vec<_> = (0..rng.usize(1..12))
            .map(|_| Rule::random(&mut rng))
            .filter(|rule| seed % 2 == 0 || rule.is_plain())
            .collect();
        let mut world = Objects::new();
        rules.iter().for_each(|rule| rule.write(&mut world));
        let question @ [caller, permission, place] = [2, 2, 6].map(|count| rng.usize(..count));
        let verdict = world.can(MEMBERS[caller][0], PERMISSIONS[permission][0], PLACES[place].0);
        for hidden in 0..8 {
            let any =
                |denies| rules.iter().any(|r| r.denies == denies && r.applies(question, hidden));
            let may_doubt = verdict == Unknown && !rules.iter().all(Rule::is_plain);
            let agrees = may_doubt || verdict == (any(false) && !any(true)).into();
            assert!(agrees, "seed {seed}: {verdict:?} for {question:?} under {rules:?}");
        }
        *seen.entry(verdict).or_default() += 1;
    }
    assert!([No, Unknown, Yes].iter().all(|verdict| seen[verdict] > 20), "{seen:?}");
}
