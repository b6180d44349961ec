//! Who may call: whoever has the token; or without one, programs on this machine, and no web page.

use std::net::{IpAddr, SocketAddr};

use anyhow::{Result, ensure};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use subtle::ConstantTimeEq;

use super::routes::Failure;

pub struct Access {
    token: Option<String>,
}

impl Access {
    /// `variable` is where the token comes from, for the message.
    pub fn new(address: SocketAddr, token: Option<String>, variable: &str) -> Result<Self> {
        let token = token.map(|token| token.trim().to_owned()).filter(|token| !token.is_empty());
        ensure!(
            token.is_some() || address.ip().is_loopback(),
            "other machines could reach {address}, so callers need a token; set {variable} to a long secret, or listen on 127.0.0.1"
        );
        Ok(Self { token })
    }

    /// A page whose own name resolves to this machine would send that name as the host.
    pub(super) fn check_host(&self, headers: &HeaderMap) -> Result<(), Failure> {
        let is_local = |host: &str| {
            let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
            host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
        };
        let host = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
        match self.token.is_some() || host.is_some_and(|host| is_local(host.host())) {
            true => Ok(()),
            false => Err(Failure::new(
                StatusCode::FORBIDDEN,
                "without a token, the Host header must be localhost or a loopback address",
            )),
        }
    }

    pub(super) fn check_token(&self, headers: &HeaderMap) -> Result<(), Failure> {
        let Some(token) = &self.token else { return Ok(()) };
        let sent = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let is_right = |(scheme, sent): (&str, &str)| {
            scheme.eq_ignore_ascii_case("bearer")
                && bool::from(sent.trim().as_bytes().ct_eq(token.as_bytes()))
        };
        match sent.is_some_and(is_right) {
            true => Ok(()),
            false => Err(Failure::new(
                StatusCode::UNAUTHORIZED,
                "send the server's token as `Authorization: Bearer TOKEN`",
            )),
        }
    }
}
