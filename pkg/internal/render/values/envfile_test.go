package values

import (
	"fmt"
	"strings"
	"testing"
)

func TestParseEnvFile(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ text, want, wantErr string }{
		"plain":               {text: "A=1.30", want: "1.30"},
		"as Windows saves it": {text: "\ufeff# note\r\n\r\nexport A=\"x y\"\r\n", want: "x y"},
		"lower case":          {text: "a=x", want: "x"},
		"later wins":          {text: "A=x\nA=y # why", want: "y"},
		"earlier key":         {text: "B=x\nA=${B}-$B", want: "x-x"},
		"single quotes":       {text: "A='hunter2$B $(c)'", want: "hunter2$B $(c)"},
		"several lines":       {text: "A=\"x\nC=y\"\n", want: "x\nC=y"},
		"unknown variable":    {text: "\nA=hunter2$B", wantErr: "f:2: the value of A has a $"},
		"command":             {text: `A="$(cat hunter2)"`, wantErr: "only a shell can expand"},
		"shell default":       {text: "B=x\nA=${B:-hunter2}", wantErr: "only a shell can expand"},
		"open quote":          {text: `A="hunter2`, wantErr: "quotes closed"},
		"no assignment":       {text: "source hunter2\nA=x", wantErr: "KEY=value"},
		"two spellings":       {text: "A=x\na=hunter2", wantErr: "duplicate key"},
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
