CREATE TABLE objects (
    sequence INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    collection TEXT NOT NULL,
    kind TEXT NOT NULL,
    owner TEXT,
    body TEXT NOT NULL,
    origin TEXT,
    changed_by TEXT
);
CREATE INDEX objects_by_collection ON objects (collection);
CREATE INDEX objects_by_owner ON objects (owner) WHERE owner IS NOT NULL;

CREATE TABLE aliases (alias TEXT PRIMARY KEY, object TEXT NOT NULL) WITHOUT ROWID;
CREATE INDEX aliases_by_object ON aliases (object);

CREATE TABLE links (
    target TEXT NOT NULL,
    holds INTEGER NOT NULL,
    object TEXT NOT NULL,
    PRIMARY KEY (target, holds, object)
) WITHOUT ROWID;
CREATE INDEX links_by_object ON links (object);

CREATE TABLE claims (
    space TEXT NOT NULL,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    object TEXT NOT NULL,
    element TEXT,
    PRIMARY KEY (space, first)
) WITHOUT ROWID;
CREATE INDEX claims_by_object ON claims (object);

CREATE TABLE elements (
    object TEXT NOT NULL,
    element TEXT NOT NULL,
    origin TEXT,
    PRIMARY KEY (object, element)
) WITHOUT ROWID;

-- An empty element stands for the object as a whole.
CREATE TABLE reliances (
    reader TEXT NOT NULL,
    object TEXT NOT NULL,
    element TEXT NOT NULL,
    present INTEGER NOT NULL,
    origin TEXT,
    PRIMARY KEY (reader, object, element)
) WITHOUT ROWID;

CREATE TABLE operations (
    sequence INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    body TEXT NOT NULL,
    polls_left INTEGER NOT NULL
);
