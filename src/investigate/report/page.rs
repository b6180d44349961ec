//! The layout that the reports on a case, a model and a period share.

use askama::Template;

use super::pictures::Picture;
use super::table::ReportTable;

#[derive(Template, Default)]
#[template(path = "page.html")]
pub struct Page {
    /// Stands small above the title, such as `Case 3`.
    pub kind: String,
    pub title: String,
    pub is_synthetic: bool,
    pub head: Vec<(&'static str, String)>,
    pub summary: Vec<String>,
    pub sections: Vec<Section>,
    pub methods: Vec<String>,
    pub provenance: Vec<(&'static str, String)>,
}

#[derive(Default)]
pub struct Section {
    pub title: String,
    pub paragraphs: Vec<String>,
    /// Explains what follows, in a fainter type.
    pub text: String,
    pub table: ReportTable,
    pub picture: Option<Picture>,
    /// Shown as it is written, line for line.
    pub listing: String,
}

pub fn section(title: &str, table: ReportTable) -> Section {
    Section { title: title.to_owned(), table, ..Section::default() }
}

impl Section {
    pub fn with_text(self, text: impl Into<String>) -> Self {
        Self { text: text.into(), ..self }
    }
}
