package state

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"

	kjson "k8s.io/apimachinery/pkg/util/json"
)

// Pack returns JSON that is compressed with gzip, which is the form of a record, a move's journal and a backup.
func Pack[T any](content *T) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	// The content holds only what came from JSON, and a buffer takes every write.
	_ = json.NewEncoder(writer).Encode(content)
	_ = writer.Close()
	return packed.Bytes()
}

// Unpack undoes Pack for JSON of at most limit bytes. Its error repeats nothing of the content.
func Unpack[T any](packed io.Reader, limit int64, content *T) error {
	reader, err := gzip.NewReader(packed)
	if err != nil {
		return err
	}
	data, err := io.ReadAll(io.LimitReader(reader, limit))
	if err != nil {
		return err
	}
	if kjson.Unmarshal(data, content) != nil {
		return errors.New("it is not the expected JSON")
	}
	return nil
}
