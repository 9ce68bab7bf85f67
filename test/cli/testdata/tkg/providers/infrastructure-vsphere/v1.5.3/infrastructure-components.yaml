apiVersion: v1
kind: Pod
metadata: {name: manager, namespace: capv-system}
spec:
  containers:
    - name: manager
      image: build.example/manager:${MANAGER_TAG}
      env:
        - name: PASSWORD
          value: ${VSPHERE_PASSWORD}
        - name: HTTP_PROXY
          value: ${TKG_HTTP_PROXY}
