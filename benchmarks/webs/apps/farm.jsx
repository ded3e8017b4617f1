// A React site with a router. Its list and each animal's text come from an API.
import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { Link, Route } from "wouter";

function useJson(url) {
  const [data, setData] = useState(null);
  useEffect(() => {
    fetch(url).then((answer) => answer.json()).then(setData);
  }, [url]);
  return data;
}

function Animal({ params }) {
  const animal = useJson(`/api/${params.name}.json`);
  if (!animal) return <p>Loading ...</p>;
  return (
    <main>
      <title>{animal.title}</title>
      <h1>{animal.title}</h1>
      <img src="/photo.jpg" alt="" />
      <p>{animal.text}</p>
    </main>
  );
}

function Farm() {
  const names = useJson("/api/animals.json") ?? [];
  return (
    <>
      <nav>{names.map((name) => <Link key={name} href={`/animals/${name}`}>{name}</Link>)}</nav>
      <Route path="/"><Animal params={{ name: "farm" }} /></Route>
      <Route path="/animals/:name" component={Animal} />
    </>
  );
}

createRoot(document.getElementById("root")).render(<Farm />);
