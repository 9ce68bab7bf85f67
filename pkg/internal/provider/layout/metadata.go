package layout

import (
	"errors"
	"fmt"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

// Metadata is clusterctl's metadata.yaml.
type Metadata struct {
	APIVersion    string          `yaml:"apiVersion"`
	Kind          string          `yaml:"kind"`
	ReleaseSeries []ReleaseSeries `yaml:"releaseSeries"`
}

// A ReleaseSeries gives the Cluster API contract of one minor version.
type ReleaseSeries struct {
	Major    uint64 `yaml:"major"`
	Minor    uint64 `yaml:"minor"`
	Contract string `yaml:"contract"`
}

// ErrNoSeries says that a bundle does not state the contract of a version.
var ErrNoSeries = errors.New(MetadataFile + " has no release series")

// ReadMetadata reads a bundle's metadata.yaml.
func ReadMetadata(files fileset.Set) (*Metadata, error) {
	data, err := files.Read(MetadataFile)
	if err != nil {
		return nil, err
	}
	root, err := yamldoc.One(MetadataFile, data)
	if err != nil {
		return nil, err
	}
	var metadata Metadata
	if err := root.Decode(&metadata); err != nil {
		return nil, fmt.Errorf("%s: %w", MetadataFile, err)
	}
	return &metadata, nil
}

// Contract returns the contract of a version.
func (m *Metadata) Contract(version string) (string, error) {
	parsed, err := label.ParseVersion(version)
	if err != nil {
		return "", err
	}
	for _, series := range m.ReleaseSeries {
		if series.Major == parsed.Major() && series.Minor == parsed.Minor() && series.Contract != "" {
			return series.Contract, nil
		}
	}
	return "", fmt.Errorf("%w %d.%d for version %s", ErrNoSeries, parsed.Major(), parsed.Minor(), version)
}

// Contract returns the contract that a bundle's metadata.yaml gives for a version.
func Contract(files fileset.Set, version string) (string, error) {
	metadata, err := ReadMetadata(files)
	if err != nil {
		return "", err
	}
	return metadata.Contract(version)
}

// Accepts reports whether a core of one contract works with a provider of another.
func Accepts(core, provider string) bool {
	return core == provider || core == "v1beta2" && provider == "v1beta1"
}
