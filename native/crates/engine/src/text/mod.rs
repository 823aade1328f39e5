//! Full-text search. Tantivy stems words and stores their postings. Matches and scores are ours,
//! so that they depend on nothing but the table's live rows.

mod analyzer;
mod column;
mod directory;
mod phrase;
mod query;
mod run;
mod scoring;
mod syntax;

pub use analyzer::Tokenizer;
pub(crate) use column::visit_texts;
pub(crate) use query::ParsedQuery;
pub use query::TextQuery;
pub(crate) use run::{Run, RunWriter};
pub use scoring::TextStatistics;

impl From<tantivy::TantivyError> for crate::Error {
    fn from(error: tantivy::TantivyError) -> Self {
        Self::Corrupt(error.to_string())
    }
}
