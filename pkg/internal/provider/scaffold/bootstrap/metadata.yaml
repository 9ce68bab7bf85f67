{{template "metadata" .}}
