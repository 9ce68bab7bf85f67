package main

import (
	"fmt"
	"os"

	"sigs.k8s.io/yaml"
)

// A release is an entry of releases.yaml, which explains the fields.
type release struct {
	Name       string   `json:"name"`
	Version    string   `json:"version"`
	URL        string   `json:"url"`
	Files      []string `json:"files"`
	SharedCRDs bool     `json:"sharedCRDs"`
	Folder     string   `json:"folder"`
}

func (r release) String() string { return r.Name + "/" + r.Version }

func readReleases(file string) ([]release, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var releases []release
	err = yaml.UnmarshalStrict(data, &releases)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	for i, r := range releases {
		if r.Name == "" || r.Version == "" || r.URL == "" || len(r.Files) == 0 {
			return nil, fmt.Errorf("%s: entry %d needs a name, a version, a url and files", file, i+1)
		}
	}
	return releases, nil
}
