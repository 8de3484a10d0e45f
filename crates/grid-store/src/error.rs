//! Lets `?` carry a database error or a refusal, and words the first for people.

use grid_core::Refusal;
use rusqlite::ErrorCode;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Sql(#[from] rusqlite::Error),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Refused(#[from] Refusal),
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// SQLite keeps no checksums, so damage inside a long value shows only as text that cannot be read.
    pub fn is_damage(&self) -> bool {
        use rusqlite::Error::{FromSqlConversionFailure, SqliteFailure, Utf8Error};
        match self {
            Error::Sql(SqliteFailure(error, said)) => {
                matches!(error.code, ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)
                    || said.as_deref() == Some("malformed JSON")
            }
            Error::Sql(error) => matches!(error, Utf8Error(..) | FromSqlConversionFailure(..)),
            Error::Json(error) => error.is_syntax() || error.is_eof(),
            Error::Refused(_) => false,
        }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(refusal) => refusal,
            error if error.is_damage() => Refusal::failure(
                format!("the workspace's database is damaged: {error}"),
                "grid restart sets it aside, and rebuilds the board from the card files",
            ),
            Error::Sql(error) if error.sqlite_error_code() == Some(ErrorCode::DiskFull) => Refusal::failure(
                "the workspace's disk is full, so nothing was stored",
                "free some disk space, then try again",
            ),
            other => Refusal::failure(
                format!("the workspace's database failed: {other}"),
                "check the free disk space and the folder's permissions, then try again",
            ),
        }
    }
}
