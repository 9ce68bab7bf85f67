package manifest

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
)

// A Sum is an object's key with a checksum of its content.
type Sum struct {
	Key  Key
	hash [sha256.Size]byte
}

// Sums returns the Sum of each object that has a name. Of two objects with the same key, only the later counts.
func Sums(objects []*Object) (sums []Sum) {
	last := map[Key]*Object{}
	for _, object := range objects {
		last[object.Key()] = object
	}
	for _, object := range objects {
		if last[object.Key()] == object && object.GetName() != "" {
			data, _ := json.Marshal(object.Object) // it came from YAML
			sums = append(sums, Sum{Key: object.Key(), hash: sha256.Sum256(data)})
		}
	}
	return sums
}

// Definitions remember which cluster first defined each object, and how.
type Definitions map[Key]definition

type definition struct {
	cluster string
	sum     Sum
}

// Add refuses the objects that an earlier cluster has defined differently, since applying one would break the other.
func (d Definitions) Add(cluster string, sums []Sum) error {
	var faults []error
	for _, sum := range sums {
		if earlier, known := d[sum.Key]; !known {
			d[sum.Key] = definition{cluster: cluster, sum: sum}
		} else if earlier.sum != sum {
			faults = append(faults, fmt.Errorf("the clusters %s and %s define %s/%s differently; "+
				"put them in different namespaces, or rename it with an overlay", earlier.cluster, cluster, sum.Key.Kind, sum.Key.Name))
		}
	}
	return errors.Join(faults...)
}
