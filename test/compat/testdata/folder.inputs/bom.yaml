{apiVersion: lcm/v1, kind: BOM, spec: {providers: [{name: infrastructure-acme, version: v1.0.0, source: ./acme}]}}
