//! What the integration tests and the fuzzer need beyond the interface. It may change in any release.

pub mod data {
    pub use crate::data::{AccountId, Dataset, Label, Matrix, RowKind, TransferId};
}

pub mod features {
    pub use crate::features::patterns::{PatternFeature, PatternMeasure};
    pub use crate::features::{Feature, Inputs, RowMeaning, complete};
}

pub mod graph {
    pub use crate::graph::{Graph, Node};
}

pub mod investigate {
    pub use crate::investigate::by_class::{Histogram, Rows, Scatter};
    pub use crate::investigate::cases::Cases;
    pub use crate::investigate::drift::Drift;
    pub use crate::investigate::ledger_item::LedgerItem;
    pub use crate::investigate::queue::Query;
    pub use crate::investigate::search::{SearchHit, search};
    pub use crate::investigate::{Column, ColumnType, Investigation};

    pub mod filter {
        pub use crate::investigate::filter::{completions, parse};
    }

    pub mod funds {
        pub use crate::investigate::funds::{FundsRequest, follow};
    }
}

pub mod model {
    pub use crate::model::device::DeviceChoice;
    pub use crate::model::{Compute, Model, ModelContainer};
}

pub mod progress {
    pub use crate::progress::Progress;
}

pub mod read {
    pub use crate::read::mapping::{Document, KnownExports, Sample};
    pub use crate::read::{Questions, ReadOptions, read};

    pub mod database {
        pub use crate::read::database::{Database, fetch};
    }

    pub mod demo {
        pub use crate::read::demo::{PLANTED, Payments, generate};
    }

    pub mod fetch {
        pub use crate::read::fetch::{Download, PublicSet, fetch};
    }
}

pub mod session {
    pub use crate::session::{
        LiveSession, ScoreFallback, ScoreRequest, VerdictChange, VerdictRecorder, change_case, investigate,
    };
}

pub mod text {
    pub use crate::text::{count, inert_cell, money, score_text};
}

pub mod train {
    pub use crate::train::metrics::Ranking;
}

pub mod tui {
    pub use crate::tui::{
        Action, Axis, Explorer, LaunchOptions, Motion, Palette, Scope, ScoresPage, Target, Theme, View,
        glossary_markdown,
    };

    pub mod keys {
        pub use crate::tui::keys::{action_for, markdown, of};
    }
}

pub mod workspace {
    pub use crate::workspace::cases::{CaseChange, Evidence, FundsMethod};
    pub use crate::workspace::run_files::Event;
    pub use crate::workspace::screening::ListKind;
    pub use crate::workspace::verdicts::{Target, Verdict};
    pub use crate::workspace::views::RowSet;
    pub use crate::workspace::{DataSource, Follower, Opened, Workspace, size_on_disk};
}
