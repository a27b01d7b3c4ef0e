use http::Method as Verb;

use super::instances::INSTANCE;
use super::{API, Engine, invalid, running, stamp_part};
use crate::fields::{or_default, text};
use crate::kind::{Draft, Kind, Method};
use crate::listing::LIST;
use crate::refusal::{Refusal, Result};
use crate::resource::{CREATE, DELETE, GET, MERGE_PATCH};
use crate::schema::{Type::Known, field};
use crate::store::View;

pub static DATABASE: Kind = Kind {
    parent: Some(&INSTANCE),
    permissions: "cloudsql.databases",
    fields: &[field("name", Known).fixed()],
    methods: &[
        CREATE,
        GET,
        LIST,
        MERGE_PATCH,
        Method::object(Verb::PUT, "", |tx, call| (MERGE_PATCH.handler)(tx, call)),
        DELETE,
    ],
    identify: |view, call| {
        running(view, call)?;
        match text(&call.body["name"]) {
            "" => invalid("A database needs a name."),
            name => Ok(name.replace('/', "%2F")),
        }
    },
    locate: |view, call| running(view, call).map(|_| call.name()),
    rules,
    missing: |_| Refusal::not_found("Not Found"),
    duplicate: |name| {
        Refusal::invalid(format!("Invalid request: The database {name} already exists."))
            .reason("invalid")
    },
    ..Kind::new(&API, "Database", "projects/*/instances/*/databases")
};

fn rules(view: &View, database: &mut Draft) -> Result<()> {
    let instance = stamp_part(view, database, "sql#database")?;
    let body = &mut database.body;
    body["selfLink"] = API.link(database.name).into();
    let is_old = text(&instance["databaseVersion"]).starts_with("MYSQL_5");
    let collation = match Engine::of(&instance) {
        Engine::SqlServer => {
            let own = instance["settings"]["collation"].as_str();
            own.unwrap_or("SQL_Latin1_General_CP1_CI_AS").to_owned()
        }
        Engine::Postgres => {
            or_default(&mut body["charset"], "UTF8");
            "en_US.UTF8".to_owned()
        }
        Engine::MySql => {
            or_default(&mut body["charset"], if is_old { "utf8" } else { "utf8mb4" });
            match text(&body["charset"]) {
                "utf8mb4" if !is_old => "utf8mb4_0900_ai_ci".to_owned(),
                charset => format!("{charset}_general_ci"),
            }
        }
    };
    or_default(&mut body["collation"], collation);
    Ok(())
}
