package io.gyre.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout.PathElement;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import java.lang.invoke.MethodHandle;
import java.nio.charset.Charset;
import java.nio.file.Path;

/**
 * System calls, all through libc's {@code syscall}, so that one handle is linked and every call costs the same. An
 * instance has a place for {@code errno} and for a call's arguments, and so belongs to one thread.
 */
@SuppressWarnings("restricted")
final class Kernel {
    static final int READ = number(0, 63);
    static final int WRITE = number(1, 64);
    static final int CLOSE = number(3, 57);
    static final int MMAP = number(9, 222);
    static final int MUNMAP = number(11, 215);
    static final int IOCTL = number(16, 29);
    static final int MADVISE = number(28, 233);
    static final int SENDFILE = number(40, 71);
    static final int SOCKET = number(41, 198);
    static final int CONNECT = number(42, 203);
    static final int SENDTO = number(44, 206);
    static final int RECVFROM = number(45, 207);
    static final int SENDMSG = number(46, 211);
    static final int RECVMSG = number(47, 212);
    static final int SHUTDOWN = number(48, 210);
    static final int BIND = number(49, 200);
    static final int LISTEN = number(50, 201);
    static final int GETSOCKNAME = number(51, 204);
    static final int GETPEERNAME = number(52, 205);
    static final int SETSOCKOPT = number(54, 208);
    static final int GETSOCKOPT = number(55, 209);
    static final int FCNTL = number(72, 25);
    static final int EPOLL_CTL = number(233, 21);
    static final int OPENAT = number(257, 56);
    static final int PPOLL = number(271, 73);
    static final int SPLICE = number(275, 76);
    static final int EPOLL_PWAIT = number(281, 22);
    static final int ACCEPT4 = number(288, 242);
    static final int EVENTFD2 = number(290, 19);
    static final int EPOLL_CREATE1 = number(291, 20);
    static final int PIPE2 = number(293, 59);
    static final int RECVMMSG = number(299, 243);
    static final int SENDMMSG = number(307, 269);
    static final int MEMFD_CREATE = number(319, 279);
    static final int IO_URING_SETUP = 425;
    static final int IO_URING_ENTER = 426;
    static final int IO_URING_REGISTER = 427;
    static final int EPOLL_PWAIT2 = 441;

    static final int NONBLOCK = 0x800;
    static final int CLOEXEC = 0x80000;
    static final int SCRATCH_BYTES = 256;

    // The sizes of a msghdr and an iovec.
    static final int MESSAGE_BYTES = 56;
    static final int VECTOR_BYTES = 16;

    /** How the JDK writes file names. */
    static final Charset PATH_CHARSET = Charset.forName(System.getProperty("native.encoding"));

    private static final int PROT_READ_WRITE = 3;
    private static final int MADV_NOHUGEPAGE = 15;
    private static final int MAP_SHARED = 1;
    private static final int MAP_PRIVATE_ANONYMOUS = 0x22;
    private static final StructLayout CALL_STATE = Linker.Option.captureStateLayout();
    private static final long ERRNO_OFFSET = CALL_STATE.byteOffset(PathElement.groupElement("errno"));
    private static final MethodHandle SYSCALL = Linker.nativeLinker()
            .downcallHandle(
                    Linker.nativeLinker().defaultLookup().findOrThrow("syscall"),
                    FunctionDescriptor.of(
                            JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                    Linker.Option.firstVariadicArg(1),
                    Linker.Option.captureCallState("errno"));

    /** For any thread, for calls whose outcome does not matter and whose arguments are constants. */
    static final Kernel UNCHECKED = new Kernel(Arena.global());

    /** The address of memory for one call's arguments. */
    final long scratch;

    final MemorySegment callState;

    Kernel(Arena arena) {
        callState = arena.allocate(CALL_STATE);
        scratch = arena.allocate(SCRATCH_BYTES, Long.BYTES).address();
    }

    /** Returns the call's result, or its error's number negated. */
    long call(int number, long a, long b, long c, long d, long e, long f) {
        long result;
        try {
            result = (long) SYSCALL.invokeExact(callState, (long) number, a, b, c, d, e, f);
        } catch (RuntimeException | Error unchecked) {
            throw unchecked;
        } catch (Throwable impossible) {
            throw new LinkageError("syscall", impossible);
        }
        return outcome(result);
    }

    /** The result of a call that was given {@link #callState}, or its error's number negated. */
    long outcome(long result) {
        return result == -1 ? -Memory.getInt(callState.address() + ERRNO_OFFSET) : result;
    }

    long call(int number, long a, long b, long c) {
        return call(number, a, b, c, 0, 0, 0);
    }

    /** Fills in a {@code msghdr} that names no address. */
    static void putMessage(long at, long vectors, int vectorCount, long control, int controlBytes) {
        Memory.putLong(at, 0);
        Memory.putLong(at + 8, 0);
        Memory.putLong(at + 16, vectors);
        Memory.putLong(at + 24, vectorCount);
        Memory.putLong(at + 32, control);
        Memory.putLong(at + 40, controlBytes);
    }

    /** Fills in an {@code iovec}. */
    static void putVector(long at, long address, int length) {
        Memory.putLong(at, address);
        Memory.putLong(at + Long.BYTES, length);
    }

    long sendfile(int fd, int file, long position, int count) {
        Memory.putLong(scratch, position);
        return call(SENDFILE, fd, file, scratch, count, 0, 0);
    }

    /** The descriptor is gone even if this fails, so there is nothing to do about a failure. */
    void close(int fd) {
        call(CLOSE, fd, 0, 0);
    }

    /** Maps part of a descriptor, or with -1 zeroed memory that takes no room until it is touched. */
    long map(long length, int fd, long offset) throws Errno {
        long address = call(MMAP, 0, length, PROT_READ_WRITE, fd < 0 ? MAP_PRIVATE_ANONYMOUS : MAP_SHARED, fd, offset);
        if (address < 0) {
            throw new Errno("mmap", address);
        }
        if (fd < 0) {
            // Or the first byte that is touched could take 2 MiB. It fails only where there are no huge pages.
            call(MADVISE, address, length, MADV_NOHUGEPAGE);
        }
        return address;
    }

    void unmap(long address, long length) {
        call(MUNMAP, address, length, 0);
    }

    /** A path as a C string. */
    static byte[] pathBytes(Path path) {
        return (path.toString() + '\0').getBytes(PATH_CHARSET);
    }

    /** Writes a {@code timespec}. */
    static void putTime(long address, long nanos) {
        Memory.putLong(address, nanos / 1_000_000_000);
        Memory.putLong(address + Long.BYTES, nanos % 1_000_000_000);
    }

    private static int number(int x86, int arm) {
        return Platform.X86_64 ? x86 : arm;
    }
}
