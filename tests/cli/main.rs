//! Tests of the `ctrlpack` command, in one binary so that they link once.

mod bias;
mod build;
mod call;
mod diff;
mod enrich;
mod faults;
mod field_cases;
mod import;
mod manual;
mod query;
mod remote;
mod reshape;
mod support;
mod tracks;
