package cfamily

import (
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/compile/plan/code"
)

// function is a function of the program, with its name.
type function struct {
	*code.Function
	name   string
	public bool
	owner  string      // the name of its type
	params []*code.Var // with those of its codec
	body   *body       // once it has been printed
}

// jobs are in the order of a codec's functions in the runtime.
var jobs = []plan.Job{plan.Write, plan.Read, plan.Compare, plan.WriteChange, plan.ReadChange}

var jobNames = map[plan.Job]string{
	plan.Write: "encode", plan.Read: "decode", plan.Compare: "equal",
	plan.WriteChange: "write change", plan.ReadChange: "read change",
}

// stream returns the name of a job's reader or writer, or "".
func stream(job plan.Job) string {
	switch {
	case job == plan.Compare:
		return ""
	case job.Reads():
		return "r"
	}
	return "w"
}

// functionsOf returns a codec's functions, which may be those of a record or of that record's own codec.
func functionsOf(c *code.Codec) []*code.Function {
	switch {
	case c.Of == nil:
		return c.Functions
	case c.Of.Codec != nil && c.Of.Codec.Of == nil:
		return c.Of.Codec.Functions
	}
	return c.Of.Functions
}

func jobIn(functions []*code.Function, job plan.Job) *code.Function {
	at := slices.IndexFunc(functions, func(fn *code.Function) bool { return fn.Job == job })
	if at < 0 {
		return nil
	}
	return functions[at]
}

// nameFunctions names the functions of the declarations. The public ones of a struct or an enum overload those of the others.
func (p *printer) nameFunctions() {
	for _, d := range p.Declarations {
		rec := d.Record
		switch {
		case d.Alias != nil:
			p.add(d.Alias.Codec.Functions, d.Alias.Codec.Params, p.aliases[d.Alias], p.aliases[d.Alias], true)
			continue
		case rec.StandsAlone && !rec.Bare:
			p.add(rec.Functions, nil, p.types[rec], "", true)
		default:
			p.add(rec.Functions, nil, rec.Name, rec.Name+" part", false)
		}
		if rec.Codec != nil {
			p.add(rec.Codec.Functions, rec.Codec.Params, p.types[rec], "", true)
		}
	}
	if p.component != nil {
		p.add(p.component.Functions, nil, p.component.Name, p.component.Name, false)
	}
}

// add names functions by their jobs and a suffix.
func (p *printer) add(functions []*code.Function, context []*code.Var, owner, suffix string, public bool) {
	for _, fn := range functions {
		f := &function{Function: fn, public: public, owner: owner, params: slices.Concat(fn.Params, context)}
		f.name = p.functionName(jobNames[fn.Job] + " " + suffix)
		if suffix != "" {
			f.name = p.global(f.name)
		}
		p.functions, p.byCode[fn] = append(p.functions, f), f
	}
}

// codecFunction returns a function of a codec, or nil if it has none for the job.
func (p *printer) codecFunction(c *code.Codec, job plan.Job) *function {
	functions := functionsOf(c)
	if len(functions) > 0 && p.byCode[functions[0]] == nil {
		p.add(functions, c.Params, c.Type.Name, p.where+" item", false)
	}
	return p.byCode[jobIn(functions, job)]
}

// referTo returns the name by which other functions call one.
func (p *printer) referTo(f *function) string {
	if f.public {
		return f.name
	}
	return p.internal + f.name
}

// namesOf returns the names of some functions of one type, as the runtime takes them.
func (p *printer) namesOf(functions []*code.Function) string {
	var names []string
	for _, job := range jobs {
		name := p.null
		f := p.byCode[jobIn(functions, job)]
		if f != nil {
			name = p.referTo(f)
		}
		names = append(names, name)
	}
	for len(names) > 0 && names[len(names)-1] == p.null {
		names = names[:len(names)-1]
	}
	return strings.Join(names, ", ")
}

// itemFunctions is namesOf for the items of a list's editor.
func (p *printer) itemFunctions(c *code.Codec) string {
	p.codecFunction(c, plan.Read)
	return p.namesOf(functionsOf(c))
}

func (p *printer) print(f *function) {
	p.where, f.body = f.owner, p.newBody()
	for _, v := range f.params {
		f.body.declareName(v)
	}
	f.body.function(f.Function)
}
