//! A project's sessions, and finding the one that the user means.

use std::path::Path;

use serde::Serialize;

use super::course::Course;
use crate::error::Result;
use crate::store::{Project, Store};
use crate::timeline::Timeline;

const NO_SESSION: &str = "no session is on record for this project.";

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Identity {
    /// The agent's own id for it.
    pub id: String,
    pub agent: String,
}

#[derive(Debug, Serialize)]
pub struct SessionSummary {
    #[serde(flatten)]
    pub identity: Identity,
    /// Milliseconds since 1970.
    pub started: i64,
    pub ended: i64,
    pub prompts: usize,
    pub calls: usize,
    /// That of its first prompt which has any.
    pub text: String,
}

pub(crate) struct Found {
    pub id: i64,
    pub family: i64,
    pub identity: Identity,
    /// When it last made a call in the project, if it has.
    called: Option<i64>,
}

fn read_found(row: &rusqlite::Row) -> rusqlite::Result<Found> {
    let name: String = row.get(2)?;
    let (agent, id) = name.split_once(':').unwrap_or(("", &name));
    let identity = Identity { id: id.to_owned(), agent: agent.to_owned() };
    Ok(Found { id: row.get(0)?, family: row.get(1)?, identity, called: row.get(3)? })
}

/// The latest first, and those that have only talked last.
fn sessions_of(store: &Store, root: &str) -> Result<Vec<Found>> {
    let sql = "WITH here (project) AS (SELECT id FROM projects WHERE root = ?),
               active (prompt, called) AS (
                   SELECT prompt, max(started) FROM entries WHERE project IN here AND kind != 'rewind' GROUP BY prompt
                   UNION ALL SELECT id, NULL FROM prompts WHERE project IN here)
               SELECT sessions.id, coalesce(family, sessions.id), name, max(called) FROM active
               JOIN prompts ON prompt = prompts.id JOIN sessions ON session = sessions.id
               GROUP BY sessions.id ORDER BY max(called) DESC, max(time) DESC";
    store.all(sql, [root], read_found)
}

/// In a linked work tree, the sessions that have worked there come first.
fn nearest_first(store: &Store, mut sessions: Vec<Found>, cwd: &Path) -> Result<Vec<Found>> {
    let here = steering_project::Project::around(cwd);
    if here.root.text() != here.main_root().text() {
        let sql = "SELECT DISTINCT session FROM entries WHERE work_tree = ? AND kind = 'call'";
        let near: Vec<i64> = store.column(sql, [here.root.text()])?;
        sessions.sort_by_key(|session| !near.contains(&session.id));
    }
    Ok(sessions)
}

/// The inner error says why `wanted` names none of them.
fn choose(mut sessions: Vec<Found>, wanted: Option<&str>) -> Result<Found, String> {
    let Some(wanted) = wanted else { return sessions.into_iter().next().ok_or_else(|| NO_SESSION.to_owned()) };
    let names = |Found { identity: Identity { id, agent }, .. }: &Found| [id.clone(), format!("{agent}:{id}")];
    let is_exact = |session: &Found| names(session).iter().any(|name| name == wanted);
    if sessions.iter().any(is_exact) {
        sessions.retain(is_exact);
    }
    sessions.retain(|session| names(session).iter().any(|name| name.starts_with(wanted)));
    match sessions.len() {
        0 => Err(format!("this project has no session {wanted:?}.")),
        1 => Ok(sessions.remove(0)),
        count => Err(format!("{count} sessions start with {wanted:?}. Give more of the id.")),
    }
}

impl Timeline {
    /// The latest first.
    pub fn sessions(&self, cwd: &Path) -> Result<Vec<SessionSummary>> {
        let Some(root) = self.stored_root(cwd)? else { return Ok(Vec::new()) };
        self.with_store(|store| {
            let mut summaries = Vec::new();
            for Found { id, identity, called, .. } in sessions_of(store, &root)? {
                let prompts = store.prompts(id)?;
                let sql = "SELECT count(*) FROM entries JOIN projects ON project = projects.id
                           WHERE prompt = ?1 AND kind IN ('call', 'read') AND root = ?2 AND (progress = 'ended' OR call NOT IN
                           (SELECT call FROM entries WHERE prompt = ?1 AND details ->> '$.stop.rule' IS NOT NULL))";
                let count = |id: i64| store.one(sql, (id, &root), |row| row.get::<_, usize>(0));
                let calls = prompts.iter().map(|prompt| Ok(count(prompt.id)?.unwrap_or(0))).sum::<Result<usize>>()?;
                let times = || prompts.iter().map(|prompt| prompt.time).chain(called).map(|time| time / 1_000_000);
                let text = prompts.iter().map(|prompt| &prompt.text).find(|text| !text.is_empty());
                summaries.push(SessionSummary {
                    identity,
                    started: times().min().unwrap_or(0),
                    ended: times().max().unwrap_or(0),
                    prompts: prompts.len(),
                    calls,
                    text: text.cloned().unwrap_or_default(),
                });
            }
            Ok(summaries)
        })
    }

    /// The root of the project in which the session of this whole name had its latest prompt.
    fn root_of_session(&self, name: Option<&str>) -> Result<Option<String>> {
        let sql = "SELECT root FROM prompts JOIN projects ON project = projects.id
                   WHERE session IN (SELECT id FROM sessions WHERE name = ?) ORDER BY prompts.id DESC LIMIT 1";
        self.if_stored(|store| store.one(sql, [name], |row| row.get(0)))
    }

    /// Runs `work` on the `wanted` session. With `is_exact`, the timeline is brought up to date first in any case, and
    /// otherwise only if a call is under way. The inner error says why there is no such session.
    pub(crate) fn with_course<T>(
        &self,
        cwd: &Path,
        wanted: Option<&str>,
        is_exact: bool,
        work: impl FnOnce(&Self, &mut Project, &Course) -> Result<Result<T, String>>,
    ) -> Result<Result<T, String>> {
        let find = |root: Option<String>| -> Result<_> {
            let Some(root) = root else { return Ok(Err(NO_SESSION.to_owned())) };
            let sessions = self.with_store(|store| nearest_first(store, sessions_of(store, &root)?, cwd))?;
            Ok(choose(sessions, wanted).map(|session| (root, session)))
        };
        let (root, session) = match find(self.stored_root(cwd)?)? {
            Ok(found) => found,
            Err(lack) => match find(self.root_of_session(wanted)?)? {
                Ok(found) => found,
                Err(_) => return Ok(Err(lack)),
            },
        };
        self.with_project_as_configured(&root, |timeline, project| {
            // The last term lets SQLite use the index of open entries.
            let under_way = "SELECT 1 FROM entries WHERE project = ? AND progress NOT IN ('ended', 'abandoned')
                             AND progress != 'ended'";
            if is_exact || project.store.has(under_way, [project.id])? {
                timeline.catch_up(project)?;
            }
            let course = Course::of(session, project)?;
            work(timeline, project, &course)
        })
    }
}
