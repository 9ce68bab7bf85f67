package values

import (
	"fmt"
	"strings"
	"testing"
)

func TestParseEnvFile(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ text, want, wantErr string }{
		"plain":                  {text: "A=1.30", want: "1.30"},
		"as Windows saves it":    {text: "\ufeff# note\r\n\r\nexport A=\"x y\"\r\n", want: "x y"},
		"lower case":             {text: "a=x", want: "x"},
		"later wins":             {text: "A=x\nA=y # why", want: "y"},
		"earlier key":            {text: "B=x\nA=${B}-$B", want: "x-x"},
		"single quotes":          {text: "A='hunter2$B $(c)'", want: "hunter2$B $(c)"},
		"several lines":          {text: "A=\"x\nC=y\"\n", want: "x\nC=y"},
		"unknown variable":       {text: "\nA=hunter2$B", wantErr: "f:2: the value of A has a $"},
		"command":                {text: `A="$(cat hunter2)"`, wantErr: "only a shell can expand"},
		"shell default":          {text: "B=x\nA=${B:-hunter2}", wantErr: "only a shell can expand"},
		"open quote":             {text: `A="hunter2`, wantErr: "quotes closed"},
		"no assignment":          {text: "source hunter2\nA=x", wantErr: "KEY=value"},
		"two in an export":       {text: "export B=y A=x C=z", want: "x"},
		"two on a line":          {text: "B=y A=$B; C=z", want: "y"},
		"export expands first":   {text: "B=x\nexport B=y A=$B", want: "x"},
		"export of a name":       {text: "A=x\nexport A", want: "x"},
		"semicolon":              {text: "A=x;", want: "x"},
		"empty":                  {text: "B=\nA=$B"},
		"lower-case variable":    {text: "b=x\nA=\"$b\"", want: "x"},
		"backslash in quotes":    {text: `A="a\bc\n\"\$\\"`, want: `a\bc\n"$\`},
		"escapes":                {text: `A='it'\''s'~\ *\\x`, want: `it's~ *\x`},
		"dollar quotes":          {text: `A=$'a\nb'`, want: "a\nb"},
		"continued line":         {text: "A=a\\\r\nb\r\n", want: "ab"},
		"CRLF in quotes":         {text: "A='a\r\nb'\r\n", want: "a\nb"},
		"joined files":           {text: "B=y\n\ufeffA=x", want: "x"},
		"UTF-16":                 {text: "\xff\xfeA\x00=\x00x\x00", want: "x"},
		"no pattern":             {text: "A={a,b}*#c$", want: "{a,b}*#c$"},
		"comment on SOPS":        {text: "# not ENC[AES256_GCM,data:x]\nA=x", want: "x"},
		"SOPS":                   {text: "B=x\nA=ENC[AES256_GCM,data:hunter2]\nsops_x=-- a b", wantErr: "f:2: the value is encrypted"},
		"space in a value":       {text: "\nA=x hunter2", wantErr: "f:2: want only"},
		"space in an export":     {text: "\nexport A=x hunter2", wantErr: "f:2: want only"},
		"space at the =":         {text: "A = hunter2", wantErr: "f:1: want only"},
		"YAML":                   {text: "A: hunter2", wantErr: "f:1: want only"},
		"ampersand":              {text: "A=x&hunter2=y", wantErr: "f:1: want only"},
		"pipe":                   {text: "A=x|hunter2=y", wantErr: "f:1: want only"},
		"redirection":            {text: "A=x>hunter2", wantErr: "f:1: want only"},
		"parenthesis":            {text: "\n\nA=x(hunter2", wantErr: "f:3: want only"},
		"another shell's syntax": {text: "\nA=${(hunter2)B}", wantErr: "f:2: "},
		"array":                  {text: "A=(hunter2)", wantErr: "f:1: want only"},
		"append":                 {text: "A+=hunter2", wantErr: "f:1: want only"},
		"option of export":       {text: "export -n A=hunter2", wantErr: "f:1: want only"},
		"condition":              {text: "if true; then A=hunter2; fi", wantErr: "f:1: want only"},
		"semicolon in a value":   {text: "A=x;hunter2=y", wantErr: "f:1: a ; ends the value"},
		"backquotes":             {text: "A=`hunter2`", wantErr: "only a shell can expand"},
		"process":                {text: "A=<(hunter2)", wantErr: "only a shell can expand"},
		"arithmetic":             {text: "A=$((1+1))", wantErr: "only a shell can expand"},
		"process ID":             {text: "A=hunter2$$", wantErr: "only a shell can expand"},
		"home":                   {text: "A=~/hunter2", wantErr: "only a shell can expand"},
		"idle backslash":         {text: `A=CORP\hunter2`, wantErr: "f:1: the value of A has a backslash"},
		"backslash and braces":   {text: `A={a,b}\ hunter2`, wantErr: "has a backslash"},
		"bare JSON":              {text: `A={"a":"hunter2"}`, wantErr: "f:1: the value of A is JSON"},
		"doubling":               {text: "A=hunter2\n" + strings.Repeat("A=$A$A\n", 64), wantErr: "past the limit"},
		"two spellings":          {text: "A=x\na=hunter2", wantErr: "duplicate key"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			layer, err := ParseEnvFile("f", []byte(tc.text))
			switch {
			case tc.wantErr != "":
				if err == nil || !strings.Contains(err.Error(), tc.wantErr) || strings.Contains(err.Error(), "hunter2") {
					t.Errorf("got %v, want %q and no secret", err, tc.wantErr)
				}
			case err != nil:
				t.Error(err)
			case layer["A"].Text != tc.want:
				t.Errorf("got %q, want %q", layer["A"].Text, tc.want)
			}
		})
	}
}

func TestNoBreakSpace(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"A:\u00a0x":              "f:1: the line has a no-break space",
		"A: x\nB:\u00a0y\nC: z":  "f:2: the line has a no-break space",
		"A: x\nB\u00a0: y":       "f:2: the line has a no-break space",
		"A: x\n\u00a0\u00a0B: y": "f:2: the line has a no-break space",
		"A: x\u00a0y":            "<nil>",
	} {
		if _, err := ParseFile("f", []byte(text)); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
