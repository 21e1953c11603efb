-- Format 3. Ids of images and tags count from 0, and rows of either are never deleted.
-- A BLOB of pairs holds little-endian 64-bit keys: tag id * 2^32 + image id.

CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE arrays (name TEXT PRIMARY KEY, data BLOB NOT NULL);

CREATE TABLE images (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL,
    listed INTEGER NOT NULL,  -- 0 while the collection lacks it
    text TEXT NOT NULL,
    album TEXT NOT NULL,
    size INTEGER NOT NULL,    -- size, modified and inode describe the file when it was last seen
    modified INTEGER NOT NULL,
    digest TEXT NOT NULL,     -- its SHA-256, once it was needed
    inode INTEGER NOT NULL DEFAULT 0,
    look BLOB NOT NULL DEFAULT x'',  -- a few pixels, to tell an edited picture from another one
    pixels TEXT NOT NULL DEFAULT ''  -- a digest of the decoded picture, taken with the look
);
CREATE TABLE tags (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
-- What each annotator said, where the files hold several people's answers.
CREATE TABLE annotations (
    annotator TEXT PRIMARY KEY,
    images BLOB NOT NULL,     -- 64-bit ids of the images that they answered, with or without tags
    pairs BLOB NOT NULL,
    since BLOB NOT NULL       -- the log's position when each pair was first read
);

-- The four tables of the log are only ever appended to.
CREATE TABLE batches (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,       -- do, notice (not undoable), or undo, redo or revert of the target
    label TEXT NOT NULL,
    target INTEGER,
    time TEXT NOT NULL
);
CREATE TABLE verdicts (
    position INTEGER PRIMARY KEY,  -- verdicts, edits and decisions share one sequence of positions
    batch INTEGER NOT NULL,
    image INTEGER NOT NULL,
    tag INTEGER NOT NULL,
    answer INTEGER NOT NULL,  -- 0 no, 1 yes, 2 unsure, 3 retracted, 4 overruled by another program
    origin INTEGER NOT NULL,  -- 0 bulk, 1 seen, 2 rule, 3 twin, 4 audit
    given INTEGER NOT NULL,
    probability REAL,         -- that the given state was wrong, as suggested at the time
    reviewer TEXT NOT NULL,
    time TEXT NOT NULL,
    draw_chance REAL,         -- that an audit would draw this pair
    look INTEGER NOT NULL DEFAULT 1,       -- 2 when the reviewer was asked a second time, and so on
    authority INTEGER NOT NULL DEFAULT 0,  -- 0 vote, 1 edit, 2 reset, 3 final: see `log.Authority`
    file_path INTEGER NOT NULL DEFAULT 0,  -- hashes of the table that it was read from, if any
    file_rows INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE edits (
    position INTEGER PRIMARY KEY,
    batch INTEGER NOT NULL,
    action TEXT NOT NULL,     -- rename (which also merges), delete, leave_out or learn
    tag INTEGER NOT NULL,
    new_tag INTEGER NOT NULL, -- -1 unless renamed
    images BLOB,              -- 64-bit ids; NULL for the whole collection
    reviewer TEXT NOT NULL
);
CREATE TABLE decisions (
    position INTEGER PRIMARY KEY,
    batch INTEGER NOT NULL,
    kind TEXT NOT NULL,       -- the module that reads a kind says what its tags, images and JSON mean
    tags BLOB NOT NULL,       -- 64-bit ids
    images BLOB NOT NULL,
    json TEXT NOT NULL,
    reviewer TEXT NOT NULL
);

CREATE TABLE iterations (number INTEGER PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE exports (
    number INTEGER PRIMARY KEY,
    state TEXT NOT NULL,      -- writing, written (maybe in part), finished, restoring or restored
    batch INTEGER,            -- the bulk verdicts that it recorded
    added BLOB NOT NULL,
    removed BLOB NOT NULL,
    time TEXT NOT NULL,
    images INTEGER NOT NULL DEFAULT 0  -- how many were known: those with this id or more arrived later
);
