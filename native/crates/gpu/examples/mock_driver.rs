//! A Vulkan driver for tests. It passes Mesa's software driver off as an NVIDIA GPU whose UUID
//! repeats the byte `MOCK_UUID`, and that is lost after `MOCK_SUBMITS` submissions. Both are read
//! when it is compiled, which `rustc` can do alone.
#![allow(unsafe_code, non_snake_case)]

use std::ffi::{CStr, c_char, c_void};
use std::mem::transmute_copy;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering::SeqCst};

type Pointer = *mut c_void;
type Lookup = unsafe extern "C" fn(Pointer, *const c_char) -> Pointer;

const DEVICE_LOST: i32 = -4;
const NVIDIA: u32 = 0x10DE;
const DISCRETE_GPU: u32 = 2;
const ID_PROPERTIES: u32 = 1_000_071_004;

/// What every extensible structure starts with.
#[repr(C)]
struct Chained {
    kind: u32,
    next: *mut Chained,
}

/// One of Mesa's functions, which one of ours stands in front of.
struct Real(AtomicPtr<c_void>);

static DEVICE_LOOKUP: Real = Real::unknown();
static PROPERTIES: Real = Real::unknown();
static PROPERTIES_2: Real = Real::unknown();
static SUBMIT: Real = Real::unknown();
static SUBMITS: AtomicU32 = AtomicU32::new(0);

unsafe extern "C" {
    fn dlopen(name: *const c_char, flags: i32) -> Pointer;
    fn dlsym(library: Pointer, name: *const c_char) -> Pointer;
}

impl Real {
    const fn unknown() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()))
    }

    unsafe fn get<Function>(&self) -> Function {
        // SAFETY: the caller names the function's type.
        unsafe { transmute_copy(&self.0.load(SeqCst)) }
    }
}

unsafe fn mesa<Function>(name: &CStr) -> Function {
    // SAFETY: the caller names the function's type.
    unsafe { transmute_copy(&dlsym(dlopen(c"libvulkan_lvp.so".as_ptr(), 2), name.as_ptr())) }
}

fn number(text: Option<&str>) -> u32 {
    text.and_then(|text| text.parse().ok()).unwrap_or(u32::MAX)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vk_icdNegotiateLoaderICDInterfaceVersion(version: *mut u32) -> i32 {
    let name = c"vk_icdNegotiateLoaderICDInterfaceVersion";
    // SAFETY: the loader's call is passed on.
    unsafe { mesa::<unsafe extern "C" fn(*mut u32) -> i32>(name)(version) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vk_icdGetInstanceProcAddr(instance: Pointer, name: *const c_char) -> Pointer {
    // SAFETY: as above.
    unsafe { replace(name, mesa::<Lookup>(c"vk_icdGetInstanceProcAddr")(instance, name)) }
}

unsafe extern "C" fn device_lookup(device: Pointer, name: *const c_char) -> Pointer {
    // SAFETY: as above.
    unsafe { replace(name, DEVICE_LOOKUP.get::<Lookup>()(device, name)) }
}

unsafe fn replace(name: *const c_char, found: Pointer) -> Pointer {
    // SAFETY: the loader passes a C string.
    let (real, ours) = match unsafe { CStr::from_ptr(name) }.to_bytes() {
        _ if found.is_null() => return found,
        b"vkGetDeviceProcAddr" => (&DEVICE_LOOKUP, device_lookup as Pointer),
        b"vkGetPhysicalDeviceProperties" => (&PROPERTIES, properties as Pointer),
        b"vkGetPhysicalDeviceProperties2" | b"vkGetPhysicalDeviceProperties2KHR" => {
            (&PROPERTIES_2, properties_2 as Pointer)
        }
        b"vkQueueSubmit" => (&SUBMIT, submit as Pointer),
        _ => return found,
    };
    real.0.store(found, SeqCst);
    ours
}

/// The third word of the properties is the vendor, and the fifth the type.
fn disguise([_, _, vendor, _, kind]: &mut [u32; 5]) {
    (*vendor, *kind) = (NVIDIA, DISCRETE_GPU);
}

unsafe extern "C" fn properties(device: Pointer, answer: *mut [u32; 5]) {
    // SAFETY: the call is passed on, and has then filled the answer.
    unsafe {
        PROPERTIES.get::<unsafe extern "C" fn(Pointer, *mut [u32; 5])>()(device, answer);
        disguise(&mut *answer);
    }
}

unsafe extern "C" fn properties_2(device: Pointer, mut answer: *mut Chained) {
    // SAFETY: as above. The properties and the UUID each follow their structure's header.
    unsafe {
        PROPERTIES_2.get::<unsafe extern "C" fn(Pointer, *mut Chained)>()(device, answer);
        disguise(&mut *answer.add(1).cast());
        while !answer.is_null() {
            if (*answer).kind == ID_PROPERTIES {
                *answer.add(1).cast() = [number(option_env!("MOCK_UUID")) as u8; 16];
            }
            answer = (*answer).next;
        }
    }
}

unsafe extern "C" fn submit(queue: Pointer, count: u32, work: Pointer, fence: u64) -> i32 {
    if SUBMITS.fetch_add(1, SeqCst) >= number(option_env!("MOCK_SUBMITS")) {
        return DEVICE_LOST;
    }
    // SAFETY: the call is passed on.
    unsafe {
        SUBMIT.get::<unsafe extern "C" fn(Pointer, u32, Pointer, u64) -> i32>()(
            queue, count, work, fence,
        )
    }
}
