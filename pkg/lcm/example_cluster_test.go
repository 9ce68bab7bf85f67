package lcm_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

// These examples need a management cluster or a registry, so the tests only compile them.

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

func ExampleClient_ScaleCluster() {
	client, cleanUp := newClient()
	defer cleanUp()
	fmt.Println(client.ScaleCluster(context.Background(), lcm.ScaleOptions{
		ClusterRef:         lcm.ClusterRef{Namespace: "team", Name: "demo"},
		WorkerMachineCount: new(5),
	}))
}

func ExampleClient_GetKubeconfig() {
	client, cleanUp := newClient()
	defer cleanUp()
	kubeconfig, err := client.GetKubeconfig(context.Background(), lcm.ClusterRef{Namespace: "team", Name: "demo"})
	if err == nil {
		_, err = clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	}
	fmt.Println(err)
}

func ExampleClient_DeleteCluster() {
	client, cleanUp := newClient()
	defer cleanUp()
	fmt.Println(client.DeleteCluster(context.Background(), lcm.DeleteOptions{
		ClusterRef: lcm.ClusterRef{Namespace: "team", Name: "demo"},
		Confirm:    func(string) bool { return true },
		Wait:       true,
	}))
}

func ExampleClient_PullProviders() {
	client, cleanUp := newClient()
	defer cleanUp()
	providers, err := client.PullProviders(context.Background(), "cluster-api", "infrastructure-docker")
	fmt.Println(len(providers), err)
}

func ExampleClient_CopyBOM() {
	client, cleanUp := newClient()
	defer cleanUp()
	source, err := client.CopyBOM(context.Background(), lcm.CopyOptions{Destination: "distribution.tar", Images: true})
	fmt.Println(source, err)
}

func ExampleClient_DiffCluster() {
	client, cleanUp := newClient()
	defer cleanUp()
	diff, err := client.DiffCluster(context.Background(), lcm.DiffOptions{
		ClusterOptions: lcm.ClusterOptions{Name: "demo"},
		ReuseValues:    true,
	})
	if err == nil {
		fmt.Println(diff.Empty(), diff.Machines)
	}
}

func ExampleClient_ApplyCluster() {
	client, cleanUp := newClient()
	defer cleanUp()
	cluster := lcm.ClusterOptions{Name: "demo", Infrastructure: "docker", Values: lcm.Values{Set: map[string]string{"ENABLE_MHC": "true"}}}
	_, err := client.ApplyCluster(context.Background(), lcm.ApplyClusterOptions{
		DiffOptions: lcm.DiffOptions{ClusterOptions: cluster},
		Confirm:     func(string) bool { return true },
		Wait:        true,
	})
	fmt.Println(errors.Is(err, lcm.ErrConflict))
}

func ExampleClient_ClusterValues() {
	client, cleanUp := newClient()
	defer cleanUp()
	inputs, err := client.ClusterValues(context.Background(), lcm.ValuesOptions{ClusterRef: lcm.ClusterRef{Name: "demo"}})
	if err == nil {
		fmt.Printf("%s", inputs.ValuesFile())
	}
}

func ExampleClient_WaitForCluster() {
	client, cleanUp := newClient()
	defer cleanUp()
	fmt.Println(client.WaitForCluster(context.Background(), lcm.WaitOptions{ClusterRef: lcm.ClusterRef{Name: "demo"}, For: lcm.Available}))
}

func ExampleClient_CreateManagementCluster() {
	client, err := lcm.New(lcm.Options{Step: func(step string) { log.Print(step) }})
	if err != nil {
		log.Fatal(err)
	}
	err = client.CreateManagementCluster(context.Background(), lcm.CreateManagementOptions{
		ClusterOptions: lcm.ClusterOptions{
			Name: "hub", Infrastructure: "acme",
			Values: lcm.Values{Files: []string{"values.yaml"}, SetFile: map[string]string{"CLUSTER_RESOURCES": "cni.yaml"}},
		},
		Kubeconfig: "hub.kubeconfig",
	})
	if err != nil {
		log.Fatal(err)
	}
}
