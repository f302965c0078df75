//! A build with the `tracy` feature can be captured over loopback. The test plays the profiler's part.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use framewalk::wgpu::Backend;
use framewalk_gpu::offscreen::Headless;

/// That of Tracy 0.13.1. Its messages are laid out in `TracyProtocol.hpp`.
const PROTOCOL: u32 = 76;
const WELCOME: u8 = 1;
const WELCOME_BYTES: usize = 1170;
const WELCOME_PID: usize = 48;
const WELCOME_PROGRAM: usize = 82;
const ON_DEMAND_BYTES: usize = 16;
const MOST_FRAME_BYTES: usize = 256 << 10;
/// Types of GPU context.
const VULKAN: u8 = 2;
const DIRECT3D_12: u8 = 4;
/// How far back an LZ4 block can refer.
const LZ4_WINDOW: usize = 64 << 10;

/// The program under test, which ends with the test.
struct Profiled(Child);

impl Drop for Profiled {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

fn receive<const N: usize>(stream: &mut TcpStream) -> [u8; N] {
    let mut bytes = [0; N];
    stream.read_exact(&mut bytes).expect("the program has more to send");
    bytes
}

#[test]
fn bench_shakes_hands_and_sends_its_zones() {
    let adapter = Headless::open().unwrap().adapter.get_info();
    let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap();
    let mut bench = Command::new(env!("CARGO_BIN_EXE_framewalk"));
    bench.args(["bench", "tests/worlds/cottage.world.json", "--gpu", "--seconds", "2"]);
    let mut program =
        Profiled(bench.env("TRACY_PORT", address.port().to_string()).stdout(Stdio::null()).spawn().unwrap());
    let mut stream = loop {
        assert!(program.0.try_wait().unwrap().is_none(), "the program never listened");
        match TcpStream::connect(address) {
            Ok(stream) => break stream,
            Err(_) => std::thread::sleep(Duration::from_millis(10)),
        }
    };
    stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    #[cfg(target_os = "linux")]
    assert_has_only_loopback_tcp(program.0.id());

    stream.write_all(&[&b"TracyPrf"[..], &PROTOCOL.to_le_bytes()].concat()).unwrap();
    assert_eq!(receive(&mut stream), [WELCOME]);
    let welcome = receive::<WELCOME_BYTES>(&mut stream);
    assert!(welcome[WELCOME_PID..].starts_with(&u64::from(program.0.id()).to_le_bytes()));
    assert!(welcome[WELCOME_PROGRAM..].starts_with(b"framewalk"));
    receive::<ON_DEMAND_BYTES>(&mut stream);

    // A CPU zone goes by its address, but a GPU zone spells its name. This one follows all the walks.
    let (name, mut data, mut total) = (b"regrouped frame", Vec::new(), 0);
    let mut context_type = None;
    while !data.windows(name.len()).any(|text| text == name) {
        assert!(program.0.try_wait().unwrap().is_none(), "the program sent no GPU zone");
        data.drain(..data.len().saturating_sub(LZ4_WINDOW));
        let mut block = vec![0; u32::from_le_bytes(receive(&mut stream)) as usize];
        stream.read_exact(&mut block).unwrap();
        let frame = lz4_flex::block::decompress_with_dict(&block, MOST_FRAME_BYTES, &data).unwrap();
        total += frame.len();
        data.extend(frame);
        // The message that opens a GPU context ends with its type. The tag and the length of its name come next.
        let named = data.windows(adapter.name.len()).position(|text| text == adapter.name.as_bytes());
        context_type = context_type.or(named.map(|at| data[at - 4]));
    }
    assert_eq!(context_type, Some(if adapter.backend == Backend::Dx12 { DIRECT3D_12 } else { VULKAN }));
    assert!(total > 10_000, "{total} bytes are too few for the zones of the walks");
}

/// It cannot be reached from the network, and does not announce itself there.
#[cfg(target_os = "linux")]
fn assert_has_only_loopback_tcp(pid: u32) {
    let files = std::fs::read_dir(format!("/proc/{pid}/fd")).unwrap();
    let own: Vec<_> = files.filter_map(|file| file.ok()?.path().read_link().ok()).collect();
    let loopback = format!("{:08X}:", u32::from_ne_bytes(Ipv4Addr::LOCALHOST.octets()));
    let mut sockets = 0;
    for table in ["tcp", "tcp6", "udp", "udp6"] {
        for row in std::fs::read_to_string(format!("/proc/{pid}/net/{table}")).unwrap_or_default().lines() {
            let columns: Vec<_> = row.split_whitespace().collect();
            if own.contains(&format!("socket:[{}]", columns[9]).into()) {
                assert!(table == "tcp" && columns[1].starts_with(&loopback), "{table}: {row}");
                sockets += 1;
            }
        }
    }
    assert!(sockets > 0);
}
