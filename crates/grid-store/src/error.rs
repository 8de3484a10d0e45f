//! Lets `?` carry a database error or a refusal, and words the first for people.

use grid_core::Refusal;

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

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(refusal) => refusal,
            other => Refusal::failure(
                format!("the workspace's database failed: {other}"),
                "check the free disk space and the folder's permissions, then grid restart",
            ),
        }
    }
}
