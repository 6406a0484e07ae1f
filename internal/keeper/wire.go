package keeper

import (
	"encoding/gob"
	"net"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// request goes from the node to the keeper. It starts a job, kills one, or else
// moves its deadline.
type request struct {
	Mark     mark
	Launch   *launch // travels with three descriptors
	Kill     bool
	Deadline instant
}

type launch struct {
	Path, Dir string
	Args, Env []string
	Terminal  bool
}

const standardFiles = 3

// event goes from the keeper to the node. A job has at most three: started,
// exited and gone. The last two may be one, and a refusal is the only one.
type event struct {
	Mark      mark
	Pid       int
	Exited    bool
	Gone      bool
	Exit      Exit
	Expired   bool
	Errno     syscall.Errno // why it could not start
	Survivors []int
}

// wire carries values and descriptors over a Unix socket, for one sender and
// one receiver at a time. It uses gob because arguments need not be UTF-8.
type wire struct {
	conn     *net.UnixConn
	encoder  *gob.Encoder
	decoder  *gob.Decoder
	outgoing []int // descriptors for the next write
	incoming []int // descriptors received and not yet taken
}

// newWire takes over socket, and closes it.
func newWire(socket *os.File) (*wire, error) {
	defer socket.Close()
	conn, err := net.FileConn(socket)
	if err != nil {
		return nil, err
	}
	unixConn, ok := conn.(*net.UnixConn)
	if !ok {
		conn.Close()
		return nil, unix.EPROTOTYPE
	}
	w := &wire{conn: unixConn}
	w.encoder, w.decoder = gob.NewEncoder(w), gob.NewDecoder(w)
	return w, nil
}

func socketPair() (ours, theirs *os.File, err error) {
	// macOS cannot set close-on-exec atomically.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	unix.CloseOnExec(fds[0])
	unix.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "keeper"), os.NewFile(uintptr(fds[1]), "node"), nil
}

func (w *wire) send(value any, files ...*os.File) error {
	defer runtime.KeepAlive(files)
	w.outgoing = nil
	for _, file := range files {
		w.outgoing = append(w.outgoing, int(file.Fd()))
	}
	return w.encoder.Encode(value)
}

func (w *wire) Write(b []byte) (int, error) {
	if w.outgoing == nil {
		return w.conn.Write(b)
	}
	n, _, err := w.conn.WriteMsgUnix(b, unix.UnixRights(w.outgoing...), nil)
	w.outgoing = nil
	if err != nil || n == len(b) {
		return n, err
	}
	rest, err := w.conn.Write(b[n:])
	return n + rest, err
}

func (w *wire) Read(b []byte) (int, error) {
	control := make([]byte, unix.CmsgSpace(4*standardFiles))
	n, controlLen, _, _, err := w.conn.ReadMsgUnix(b, control)
	if err != nil {
		return 0, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:controlLen])
	for i := 0; err == nil && i < len(messages); i++ {
		var fds []int
		fds, err = unix.ParseUnixRights(&messages[i])
		w.incoming = append(w.incoming, fds...)
	}
	return n, err
}

// takeFiles hands over the descriptors that came with the launch just received.
func (w *wire) takeFiles() []int {
	n := min(standardFiles, len(w.incoming))
	fds := w.incoming[:n:n]
	w.incoming = w.incoming[n:]
	return fds
}
