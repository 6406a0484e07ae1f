package persistence

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/pb"
	"google.golang.org/protobuf/proto"
)

// A backup is frames, each a length and a list of entries.
const (
	frameBytes    = 1 << 20
	maxFrameBytes = 2*frameBytes + valueLogBytes
	deletedBit    = 1 // in an entry's Meta
)

// Backup writes the store in Badger's backup format, as a [Store.View] would see
// it: one moment, with every update that has returned. Updates go on meanwhile.
func (s *Store) Backup(w io.Writer) error { return s.BackupExcept(w) }

// BackupExcept is [Store.Backup] without the tables of these names.
//
// It does not use Badger's own backup, which also writes values that have been
// overwritten, and passes over one that it cannot read.
func (s *Store) BackupExcept(w io.Writer, tables ...string) error {
	return s.View(func(tx *Tx) error {
		stored := tx.txn.NewIterator(badger.IteratorOptions{})
		defer stored.Close()
		var frame pb.KVList
		size := 0
		for stored.Rewind(); stored.Valid(); stored.Next() {
			item := stored.Item()
			if table, _, _ := bytes.Cut(item.Key(), []byte("/")); slices.Contains(tables, string(table)) {
				continue
			}
			value, err := item.ValueCopy(nil)
			if err == nil && len(value) == 0 && item.ValueSize() > 0 {
				err = errors.New("its value cannot be read") // which Badger only logs
			}
			if err != nil {
				return fmt.Errorf("store key %.80q: %w", item.Key(), err)
			}
			entry := &pb.KV{Key: item.KeyCopy(nil), Value: value, Version: item.Version()}
			frame.Kv = append(frame.Kv, entry)
			if size += proto.Size(entry); size >= frameBytes {
				if err := writeFrame(w, &frame); err != nil {
					return err
				}
				frame.Kv, size = nil, 0
			}
		}
		return writeFrame(w, &frame)
	})
}

func writeFrame(w io.Writer, frame *pb.KVList) error {
	data, err := proto.MarshalOptions{}.MarshalAppend(make([]byte, 8), frame)
	if err == nil {
		binary.LittleEndian.PutUint64(data, uint64(len(data)-8))
		_, err = w.Write(data)
	}
	return err
}

// Load writes what [Store.Backup] wrote into a store that is new, has the format
// that the other had, and is not in use. A backup that is damaged gives an error,
// and leaves a part of it loaded.
func (s *Store) Load(r io.Reader) error {
	return s.use(func() error {
		defer s.wrote(anyRows)
		var last []byte
		for frames := bufio.NewReader(r); ; {
			if _, err := frames.Peek(1); errors.Is(err, io.EOF) {
				return nil
			}
			frame, err := readFrame(frames)
			if err != nil {
				return fmt.Errorf("not a whole backup of a store: %w", err)
			}
			if err := errors.Join(s.CheckRoom(), s.makeRoomToWrite(int64(proto.Size(frame)))); err != nil {
				return err
			}
			batch := s.db.NewWriteBatch()
			for _, entry := range frame.Kv {
				// In Badger's own backups a key's older versions follow its newest.
				if deleted := len(entry.Meta) > 0 && entry.Meta[0]&deletedBit != 0; err == nil && !deleted && !bytes.Equal(entry.Key, last) {
					err = batch.Set(entry.Key, entry.Value)
				}
				last = entry.Key
			}
			if err := errors.Join(err, batch.Flush()); err != nil {
				return err
			}
		}
	})
}

func readFrame(r io.Reader) (*pb.KVList, error) {
	var size uint64
	if err := binary.Read(r, binary.LittleEndian, &size); err != nil {
		return nil, err
	}
	if size > maxFrameBytes {
		return nil, fmt.Errorf("a frame of %d bytes is %w", size, ErrTooLarge)
	}
	data, frame := make([]byte, size), new(pb.KVList)
	if _, err := io.ReadFull(r, data); err != nil {
		return nil, err
	}
	if err := proto.Unmarshal(data, frame); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(frame.Kv, func(entry *pb.KV) bool { return len(entry.Key) > maxKeyBytes || len(entry.Value) > maxValueBytes }) {
		return nil, fmt.Errorf("an entry is %w", ErrTooLarge)
	}
	return frame, nil
}
