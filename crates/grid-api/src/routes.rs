//! The route table.

use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// The request is the query string.
    Get,
    /// The request is a JSON body.
    Post,
}

pub trait Route: Serialize + DeserializeOwned + JsonSchema + Send + 'static {
    const METHOD: Method;
    const PATH: &str;
    type Reply: Serialize + DeserializeOwned + JsonSchema + Send + 'static;
}

/// Calls `$each!` with every row of the table.
#[macro_export]
macro_rules! routes {
    ($each:ident) => {
        $each! {
            Post "/api/shutdown" Shutdown => Done;
            Post "/api/demo" WriteDemo => DemoWritten;
            Get "/api/plugin/ls" ListPlugins => PluginList;
            Post "/api/init" Init => ProjectReply;
            Get "/api/projects/ls" ListProjects => ProjectList;
            Get "/api/settings/get" GetSettings => SettingList;
            Post "/api/settings/set" SetSetting => SettingList;
            Post "/api/card/new" FileCard => CardReply;
            Get "/api/card/ls" ListCards => CardList;
            Get "/api/card/search" SearchCards => CardList;
            Get "/api/card/show" ShowCard => CardPage;
            Get "/api/card/history" ShowHistory => History;
            Post "/api/card/move" MoveCard => CardReply;
            Post "/api/card/land" LandCard => CardReply;
            Post "/api/plan/approve" ApprovePlan => CardReply;
            Post "/api/execution/finish" Finish => Finished;
            Post "/api/review/approve" Approve => CardReply;
            Post "/api/review/request-changes" RequestChanges => CardReply;
            Post "/api/review/reject" Reject => CardReply;
        }
    };
}

macro_rules! implement {
    ($($method:ident $path:literal $request:ident => $reply:ident;)+) => {
        $(impl Route for crate::$request {
            const METHOD: Method = Method::$method;
            const PATH: &str = $path;
            type Reply = crate::$reply;
        })+
    };
}
routes!(implement);
