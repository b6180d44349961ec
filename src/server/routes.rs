//! The endpoints. Whatever is refused gets `{"error": "…"}` and changes nothing.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use axum::extract::rejection::QueryRejection;
use axum::extract::{DefaultBodyLimit, FromRequest, Query, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Access;
use super::metrics::Metrics;
use crate::session::serving::{Answer, Gate, Refusal};

const HEALTH: &str = "/healthz";
const MOST_BODY_BYTES: usize = 64 * 1024;
const LONGEST_BODY: Duration = Duration::from_secs(2);

pub struct Shared {
    pub access: Access,
    /// It is set once the model can score.
    pub gate: OnceLock<Gate>,
    pub metrics: Mutex<Metrics>,
}

pub struct Failure {
    status: StatusCode,
    message: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ScoreOptions {
    #[serde(default)]
    dry: bool,
}

impl Failure {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Invalid(message) => Self::new(StatusCode::UNPROCESSABLE_ENTITY, message),
            Refusal::Conflict(message) => Self::new(StatusCode::CONFLICT, message),
            Refusal::Unknown(message) => Self::new(StatusCode::NOT_FOUND, message),
            Refusal::Unavailable(message) => Self::new(StatusCode::SERVICE_UNAVAILABLE, message),
        }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let challenge =
            (self.status == StatusCode::UNAUTHORIZED).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        (self.status, challenge, Json(json!({"error": self.message}))).into_response()
    }
}

impl Shared {
    fn gate(&self) -> Result<&Gate, Failure> {
        self.gate.get().ok_or_else(|| {
            Failure::new(StatusCode::SERVICE_UNAVAILABLE, "the data and the model are still being loaded")
        })
    }

    fn metrics(&self) -> MutexGuard<'_, Metrics> {
        self.metrics.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn router(shared: Arc<Shared>) -> Router {
    let endpoints = "the endpoints are POST /v1/score, POST /v1/labels, GET /healthz and GET /metrics";
    Router::new()
        .route("/v1/score", post(score))
        .route("/v1/labels", post(label))
        .route(HEALTH, get(health))
        .route("/metrics", get(metrics))
        .fallback(async move || Failure::new(StatusCode::NOT_FOUND, endpoints))
        .method_not_allowed_fallback(async move || Failure::new(StatusCode::METHOD_NOT_ALLOWED, endpoints))
        .layer(DefaultBodyLimit::max(MOST_BODY_BYTES))
        .layer(middleware::from_fn_with_state(shared.clone(), guard))
        .with_state(shared)
}

async fn guard(State(shared): State<Arc<Shared>>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    // A load balancer's probe has no token.
    let token = if request.uri().path() == HEALTH { Ok(()) } else { shared.access.check_token(headers) };
    let response = match shared.access.check_host(headers).and(token) {
        Ok(()) => next.run(request).await,
        Err(failure) => failure.into_response(),
    };
    if !response.status().is_success() {
        shared.metrics().count_refusal(response.status().as_u16());
    }
    response
}

/// A browser sends JSON to another site only if that site allows it, which this one never does.
async fn body_of<T: DeserializeOwned>(request: Request) -> Result<T, Failure> {
    match tokio::time::timeout(LONGEST_BODY, Json::from_request(request, &())).await {
        Ok(Ok(Json(body))) => Ok(body),
        Ok(Err(rejection)) if rejection.status() == StatusCode::PAYLOAD_TOO_LARGE => {
            Err(Failure::new(rejection.status(), format!("the body has more than {MOST_BODY_BYTES} bytes")))
        }
        Ok(Err(rejection)) => Err(Failure::new(rejection.status(), rejection.body_text())),
        Err(_) => Err(Failure::new(
            StatusCode::REQUEST_TIMEOUT,
            format!("the body did not come within {} seconds", LONGEST_BODY.as_secs()),
        )),
    }
}

async fn score(
    State(shared): State<Arc<Shared>>,
    options: Result<Query<ScoreOptions>, QueryRejection>,
    request: Request,
) -> Result<Json<Answer>, Failure> {
    let Query(options) =
        options.map_err(|rejection| Failure::new(rejection.status(), rejection.body_text()))?;
    let payment = body_of(request).await?;
    let began = Instant::now();
    let answer = shared.gate()?.score(payment, options.dry).await?;
    shared.metrics().count_decision(answer.decision, began.elapsed());
    Ok(Json(answer))
}

async fn label(State(shared): State<Arc<Shared>>, request: Request) -> Result<Json<Value>, Failure> {
    let label = body_of(request).await?;
    let id = shared.gate()?.label(label).await?;
    shared.metrics().count_label();
    Ok(Json(json!({"id": id})))
}

async fn health(State(shared): State<Arc<Shared>>) -> Result<&'static str, Failure> {
    shared.gate().map(|_| "ok\n")
}

async fn metrics(State(shared): State<Arc<Shared>>) -> impl IntoResponse {
    let mut metrics = shared.metrics();
    metrics.current_as_of = shared.gate.get().and_then(Gate::current_as_of);
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], metrics.to_string())
}
