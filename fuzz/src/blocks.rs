//! Damaged blocks through the builder, and then a walk beside the reference walk.

#![no_main]

libfuzzer_sys::fuzz_target!(|script: &[u8]| {
    framewalk_fixtures::random::broken::damage_and_walk(script);
});
