package fileset

import (
	"fmt"
	"io"
	"os"
)

// A Budget counts what a bundle takes in, so that a limit is enforced before the bytes are read.
type Budget struct {
	files int
	size  int64
}

// Spend accounts for one file.
func (b *Budget) Spend(name string, size int64) error {
	b.files++
	b.size += size
	switch {
	case size < 0 || size > MaxFileSize:
		return tooLarge(name)
	case b.size > MaxSize:
		return fmt.Errorf("the files are larger than the limit of %d MiB a bundle", MaxSize>>20)
	case b.files > MaxFiles:
		return fmt.Errorf("there are more files than the limit of %d a bundle", MaxFiles)
	}
	return nil
}

func tooLarge(name string) error {
	return fmt.Errorf("%s is larger than the limit of %d MiB a file", name, MaxFileSize>>20)
}

// ReadAll reads a stream of unknown length, up to the limit of one file.
func ReadAll(name string, r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxFileSize+1))
	if len(data) > MaxFileSize {
		return nil, tooLarge(name)
	}
	return data, err
}

// ReadFile reads a file or pipe that the user named, up to the limit of one file.
func ReadFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadAll(name, file)
}
