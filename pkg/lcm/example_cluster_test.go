package lcm_test

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/client-go/rest"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

// These examples need a management cluster, so the tests only compile them.

func ExampleClient_ApplyManagementCluster() {
	client, cleanUp := newClient()
	defer cleanUp()
	changes, err := client.ApplyManagementCluster(context.Background(), lcm.ApplyOptions{
		Target:            lcm.Target{Context: "management"},
		ManagementOptions: lcm.ManagementOptions{Infrastructure: []string{"docker"}},
	})
	for _, change := range changes {
		fmt.Println(change.Name, change.Action, change.To)
	}
	fmt.Println(err)
}

func ExampleClient_CreateCluster() {
	client, cleanUp := newClient()
	defer cleanUp()
	config, err := rest.InClusterConfig()
	if err == nil {
		err = client.CreateCluster(context.Background(), lcm.CreateOptions{
			Target:         lcm.Target{RESTConfig: config},
			ClusterOptions: lcm.ClusterOptions{Name: "demo", Namespace: "team", Infrastructure: "docker"},
			WaitFor:        lcm.Initialized,
		})
	}
	fmt.Println(err)
}

func ExampleClient_UpgradeCluster() {
	client, cleanUp := newClient()
	defer cleanUp()
	err := client.UpgradeCluster(context.Background(), lcm.UpgradeOptions{
		ClusterRef:        lcm.ClusterRef{Namespace: "team", Name: "demo"},
		KubernetesVersion: "v1.34.1",
		Wait:              true,
	})
	fmt.Println(errors.Is(err, lcm.ErrClusterNotFound))
}

func ExampleClient_ListClusters() {
	client, cleanUp := newClient()
	defer cleanUp()
	clusters, err := client.ListClusters(context.Background(), lcm.ListOptions{AllNamespaces: true})
	for _, cluster := range clusters {
		fmt.Println(cluster.Namespace, cluster.Name, cluster.Available)
	}
	fmt.Println(err)
}
