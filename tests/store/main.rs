//! The store through its public interface, against dense arrays.

mod damage;
mod model;
mod reading;
mod scale;
mod writing;
